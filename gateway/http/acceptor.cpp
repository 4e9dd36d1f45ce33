#include "gateway/http/acceptor.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "gateway/observe/log.hpp"
#include "rules/text/concat.hpp"

namespace stile {

std::vector<File> listen_on(const Endpoint& endpoint, bool is_v6_only) {
  std::vector<File> sockets;
  int error = 0;
  for (const SocketAddress& address : resolve(endpoint)) {
    File socket(::socket(address.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    const auto set = [&](int level, int option, int value) {
      setsockopt(socket.get(), level, option, &value, sizeof value);
    };
    if (socket) {
      set(SOL_SOCKET, SO_REUSEADDR, 1);
      // Accepted sockets inherit these. Keep-alive finds a client that vanished during a long reply or a tunnel.
      set(IPPROTO_TCP, TCP_NODELAY, 1);
      set(SOL_SOCKET, SO_KEEPALIVE, 1);
      set(IPPROTO_TCP, TCP_KEEPIDLE, 120);
      if (address.storage.ss_family == AF_INET6) set(IPPROTO_IPV6, IPV6_V6ONLY, is_v6_only ? 1 : 0);
    }
    if (socket && bind(socket.get(), address.get(), address.size) == 0 && listen(socket.get(), SOMAXCONN) == 0) {
      sockets.push_back(std::move(socket));
      continue;
    }
    error = errno;
    // "localhost" names ::1 even on a machine without IPv6.
    if (error != EADDRNOTAVAIL && error != EAFNOSUPPORT) {
      sockets.clear();
      break;
    }
  }
  if (sockets.empty()) throw Failure(concat("cannot listen on ", endpoint.to_string(), ": ", error_text(error)));
  return sockets;
}

Acceptor::Acceptor(Loop& loop, File listening, Serve serve)
    : pause_(loop, [this] { wake(); }), serve_(std::move(serve)) {
  if (!stream_.open(loop, std::move(listening), *this)) throw Failure("cannot listen: " + stream_.problem());
  pause_.set(Clock::now());
}

void Acceptor::wake() {
  for (;;) {
    File socket;
    SocketAddress peer;
    const Io io = stream_.accept(socket, peer);
    if (io == Io::blocked) return;
    if (io != Io::done) break;
    serve_(std::move(socket), peer.ip());
  }
  // Out of descriptors, accept fails at once and for as long as that lasts.
  static Throttle throttle;
  if (throttle.allows()) log_error("cannot accept connections for now: " + stream_.problem());
  pause_.set(Clock::now() + 50ms);
}

}  // namespace stile
