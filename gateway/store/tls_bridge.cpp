#include "gateway/store/tls_bridge.hpp"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include "gateway/io/file.hpp"

namespace stile {

TlsBridge::TlsBridge(event_base* base, int descriptor, TlsSession session) {
  File remote(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  std::array<int, 2> ends{};
  if (!remote || socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    problem_ = error_text();
    shutdown(descriptor, SHUT_RDWR);
    return;
  }
  // Newer versions of hiredis would set this once connected, when their descriptor is no longer the connection.
  const int is_on = 1;
  setsockopt(remote.get(), IPPROTO_TCP, TCP_NODELAY, &is_on, sizeof is_on);
  dup3(File(ends[0]).get(), descriptor, O_CLOEXEC);
  // libevent waits on the socket, and would never see records that OpenSSL has read ahead.
  SSL_set_read_ahead(session.get(), 0);
  sockets_ = {ends[1], remote.get()};
  plain_ = bufferevent_socket_new(base, ends[1], BEV_OPT_CLOSE_ON_FREE);
  secure_ = bufferevent_openssl_socket_new(base, remote.release(), session.release(), BUFFEREVENT_SSL_CONNECTING,
                                           BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS);
  for (bufferevent* side : {plain_, secure_}) {
    bufferevent_setcb(side, on_bytes, nullptr, on_event, this);
    bufferevent_enable(side, EV_READ | EV_WRITE);
  }
}

TlsBridge::~TlsBridge() {
  for (bufferevent* side : {plain_, secure_}) {
    if (side != nullptr) bufferevent_free(side);
  }
}

void TlsBridge::on_bytes(bufferevent* from, void* bridge) {
  const auto& self = *static_cast<TlsBridge*>(bridge);
  bufferevent_write_buffer(from == self.plain_ ? self.secure_ : self.plain_, bufferevent_get_input(from));
}

void TlsBridge::on_event(bufferevent* side, short what, void* bridge) {
  auto& self = *static_cast<TlsBridge*>(bridge);
  if ((what & BEV_EVENT_CONNECTED) != 0) return;
  if (side == self.secure_ && (what & BEV_EVENT_ERROR) != 0) {
    const int system_error = errno;
    // libevent gives the errors newest first, among codes of its own.
    unsigned long first = 0;
    while (const unsigned long error = bufferevent_get_openssl_error(side)) first = std::max(first, error);
    const bool is_from_tls = first > SSL_ERROR_SYSCALL || system_error == 0;
    self.problem_ = is_from_tls ? tls_problem(bufferevent_openssl_get_ssl(side), first) : error_text(system_error);
  }
  evbuffer_write(bufferevent_get_output(self.plain_), bufferevent_getfd(self.plain_));
  shutdown(bufferevent_getfd(self.plain_), SHUT_RDWR);
}

}  // namespace stile
