#include "gateway/upstream/tunnel.hpp"

namespace stile {
namespace {

// Chat and notification sockets are often quiet for minutes.
constexpr Duration kLongestSilence = 1h;

struct Direction {
  /// False if the tunnel is broken.
  bool move() {
    while (!has_ended) {
      if (to.out.empty()) to.out.swap(from.in);
      // With nothing more to pass on, this need not be woken when the bytes are out.
      if (from.is_exhausted() && to.put_off(false)) return from.fill() == Io::blocked;
      const Io sent = to.flush();
      if (sent != Io::done) return sent == Io::blocked;
      if (!from.in.empty()) continue;
      const Io read = from.fill();
      if (read == Io::blocked || read == Io::failed) return read == Io::blocked;
      has_ended = read == Io::closed;
      if (has_ended) to.end_output();
    }
    return true;
  }

  Stream& from;
  Stream& to;
  bool has_ended = false;
};

}  // namespace

Task<> tunnel(Stream& client, Stream& app, Waker& waker, Duration half_closed_timeout) {
  Direction down{app, client};
  Direction up{client, app};
  while (down.move() && up.move() && !(down.has_ended && up.has_ended)) {
    const Duration silence = down.has_ended || up.has_ended ? half_closed_timeout : kLongestSilence;
    if (!co_await waker.within(silence)) break;
  }
}

}  // namespace stile
