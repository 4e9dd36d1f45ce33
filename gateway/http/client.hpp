#pragma once

#include "gateway/http/reader.hpp"
#include "gateway/io/stream.hpp"
#include "rules/config/config.hpp"

namespace stile {

/// A client's connection: all that it costs between requests.
class Client {
 public:
  Client(Loop& loop, File socket, const Address& from);

  Task<bool> shake_hands(const TlsContext& tls, Duration timeout);
  /// Waits for the next request's head, and sees the last reply out. `incomplete` means that none came.
  Task<HeadFinder::Result> await_head(Duration idle_timeout, Timeouts timeouts);
  /// Sends all output, and calls `meanwhile` whenever it has to wait. False if the client has gone or is too slow.
  Task<bool> flush(Duration silence, FunctionRef<void()> meanwhile);
  /// Ends the connection. Unread input would make the kernel reset it, and could cost the client its reply, so with
  /// `has_unread_input` that is read and dropped for a while.
  Task<> close(bool has_unread_input);

  /// No wait lasts beyond `busy_until`, or between requests beyond `idle_until`.
  void drain(Time busy_until, Time idle_until);
  void set_idle(bool is_idle);
  [[nodiscard]] bool is_draining() const { return busy_until_ != Time::max(); }

  Waker waker;
  Stream stream;
  HeadFinder finder;
  Address peer;
  bool is_open;

 private:
  bool is_idle_ = true;
  Time busy_until_ = Time::max();
  Time idle_until_ = Time::max();
};

}  // namespace stile
