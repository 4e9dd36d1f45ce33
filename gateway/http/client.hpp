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
  /// Waits for the next request's head. `incomplete` means that none came.
  Task<HeadFinder::Result> await_head(Duration idle_timeout, Duration header_timeout);
  /// Ends the connection. Unread input would make the kernel reset it, and could cost the client its reply, so with
  /// `has_unread_input` that is read and dropped for a while.
  Task<> close(bool has_unread_input);

  Waker waker;
  Stream stream;
  HeadFinder finder;
  Address peer;
  bool is_open;
  /// No request is under way, so a drain need not wait for it.
  bool is_idle = true;
  bool is_draining = false;
};

}  // namespace stile
