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

Task<HeadFinder::Result> Client::await_head(Duration idle_timeout, Timeouts timeouts) {
  using Result = HeadFinder::Result;
  Time deadline = Loop::now() + idle_timeout;
  // The last reply usually leaves with the rest of this turn, and the next news is the next request.
  if (!stream.out.empty() && stream.in.empty() && stream.fill() == Io::blocked) co_await waker.until(deadline);
  if (!stream.out.empty()) {
    const auto nothing = [] {};
    set_idle(false);
    if (!co_await flush(timeouts.body, nothing)) co_return Result::incomplete;
    set_idle(true);
    deadline = Loop::now() + idle_timeout;
  }
  for (bool has_begun = false;;) {
    const Result result = finder.find(stream.in, kLargestRequestHead);
    if (result != Result::incomplete) co_return result;
    if (!stream.in.empty() && !std::exchange(has_begun, true)) deadline = Loop::now() + timeouts.header;
    const Io io = stream.fill();
    if (io == Io::done) continue;
    if (io != Io::blocked) co_return Result::incomplete;
    if (!co_await waker.until(deadline)) co_return has_begun ? Result::timed_out : Result::incomplete;
  }
}

Task<bool> Client::flush(Duration silence, FunctionRef<void()> meanwhile) {
  while (is_open) {
    const Io io = stream.flush();
    if (io == Io::done) co_return true;
    if (io == Io::blocked) {
      meanwhile();
      const bool is_woken = co_await waker.within(silence);
      // At the end of a drain, the wait is over before the turn is.
      if (is_woken || stream.send_now() == Io::done) continue;
      if (stream.is_draining() && !waker.is_cancelled()) continue;
    }
    is_open = false;
    stream.reset_on_close();
  }
  stream.out.clear();
  co_return false;
}

void Client::drain(Time busy_until, Time idle_until) {
  busy_until_ = busy_until;
  idle_until_ = idle_until;
  set_idle(is_idle_);
}

void Client::set_idle(bool is_idle) {
  is_idle_ = is_idle;
  if (is_draining()) waker.cancel_at(is_idle ? idle_until_ : busy_until_);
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
