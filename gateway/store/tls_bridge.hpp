#pragma once

#include <array>
#include <string>

#include "gateway/io/tls.hpp"

struct bufferevent;
struct event_base;

namespace stile {

/// TLS for hiredis, which neither Debian nor conda-forge builds with its own. hiredis keeps its descriptor, but that
/// now leads through a socket pair to libevent's TLS on the real connection.
class TlsBridge {
 public:
  TlsBridge(event_base* base, int descriptor, TlsSession session);
  TlsBridge(const TlsBridge&) = delete;
  TlsBridge& operator=(const TlsBridge&) = delete;
  ~TlsBridge();

  /// Why the bridge closed; empty if it is open or the server simply left.
  [[nodiscard]] const std::string& problem() const { return problem_; }
  /// Those that libevent waits on for the bridge.
  [[nodiscard]] std::array<int, 2> sockets() const { return sockets_; }

 private:
  static void on_bytes(bufferevent* from, void* bridge);
  static void on_event(bufferevent* side, short what, void* bridge);

  bufferevent* plain_ = nullptr;
  bufferevent* secure_ = nullptr;
  std::array<int, 2> sockets_{-1, -1};
  std::string problem_;
};

}  // namespace stile
