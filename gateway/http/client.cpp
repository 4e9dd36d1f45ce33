#include "gateway/http/client.hpp"

namespace stile {

Client::Client(Loop& loop, File socket, const Address& from)
    : waker(loop), peer(from), is_open(stream.open(loop, std::move(socket), waker)) {}

Task<bool> Client::shake_hands(const TlsContext& tls, Duration timeout) {
  stream.start_tls(tls.accept());
  const Time deadline = Loop::now() + timeout;
  for (;;) {
    const Io result = stream.handshake();
    if (result != Io::blocked) co_return result == Io::done;
    if (!co_await waker.until(deadline)) co_return false;
  }
}

Task<HeadFinder::Result> Client::await_head(Duration idle_timeout, Duration header_timeout) {
  using Result = HeadFinder::Result;
  Time deadline = Loop::now() + idle_timeout;
  for (bool has_begun = false;;) {
    const Result result = finder.find(stream.in, kLargestRequestHead);
    if (result != Result::incomplete) co_return result;
    if (!stream.in.empty() && !std::exchange(has_begun, true)) deadline = Loop::now() + header_timeout;
    const Io io = stream.fill();
    if (io == Io::done) continue;
    if (io != Io::blocked) co_return Result::incomplete;
    if (!co_await waker.until(deadline)) co_return has_begun ? Result::timed_out : Result::incomplete;
  }
}

Task<> Client::close(bool has_unread_input) {
  if (!is_open) co_return;
  if (has_unread_input || stream.is_tls()) stream.end_output();
  for (const Time last = Loop::now() + 30s; has_unread_input;) {
    stream.in.clear();
    const Io io = stream.fill();
    has_unread_input = io == Io::done;
    if (io == Io::blocked && Loop::now() < last) has_unread_input = co_await waker.within(5s);
  }
}

}  // namespace stile
