#include "tests/support/connection.hpp"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

#include "tests/support/system.hpp"

namespace e2e {
namespace {

sockaddr_in loopback_address(const std::string& ip, int port) {
  return {AF_INET, htons(port), {inet_addr(ip.c_str())}, {}};
}

int bound_socket(const std::string& ip, int port) {
  const int bound = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int on = 1;
  setsockopt(bound, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  const sockaddr_in address = loopback_address(ip, port);
  if (bind(bound, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    throw std::system_error(errno, std::generic_category(), "bind");
  return bound;
}

}  // namespace

Port::Port() : socket_(bound_socket("127.0.0.1", 0)) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getsockname(socket_, reinterpret_cast<sockaddr*>(&address), &size);
  number_ = ntohs(address.sin_port);
}

Port::~Port() { close(socket_); }

int Port::listen() const {
  const int listening = bound_socket("127.0.0.1", number_);
  ::listen(listening, SOMAXCONN);
  return listening;
}

Connection::Connection(int socket) : socket_(socket) {
  std::signal(SIGPIPE, SIG_IGN);
  const timeval patience{kPatience.count(), 0};
  const int on = 1;
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  setsockopt(socket_, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

Connection::Connection(const Port& port, const std::string& from) : Connection(bound_socket(from, 0)) {
  const sockaddr_in address = loopback_address("127.0.0.1", port.number());
  if (connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) close();
}

Connection::Connection(Connection&& other) noexcept
    : socket_(std::exchange(other.socket_, -1)),
      tls_(std::move(other.tls_)),
      unread_(std::move(other.unread_)),
      end_(other.end_) {}

bool Connection::start_tls(SSL* session) {
  tls_.reset(session, SSL_free);
  return SSL_set_fd(session, socket_) == 1 && SSL_do_handshake(session) == 1;
}

bool Connection::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const long sent = tls_ ? SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size()))
                           : write(socket_, bytes.data(), bytes.size());
    if (sent <= 0 && errno != EINTR) return false;
    bytes.remove_prefix(std::max(sent, 0L));
  }
  return true;
}

bool Connection::fill() {
  std::array<char, 64 << 10> piece;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  while (end_ == End::not_yet) {
    errno = 0;
    const long count =
        tls_ ? SSL_read(tls_.get(), piece.data(), piece.size()) : ::read(socket_, piece.data(), piece.size());
    if (count > 0) {
      unread_.append(piece.data(), count);
      return true;
    }
    if (errno != EINTR) end_ = errno == 0 ? End::closed : errno == EAGAIN ? End::timed_out : End::reset;
  }
  return false;
}

std::string Connection::read(std::size_t count) {
  while (unread_.size() < count && fill()) {
  }
  std::string taken = unread_.substr(0, count);
  unread_.erase(0, count);
  return taken;
}

std::string Connection::read_through(std::string_view delimiter) {
  while (unread_.find(delimiter) == std::string::npos) {
    if (!fill()) return read_to_end();
  }
  return read(unread_.find(delimiter) + delimiter.size());
}

void Connection::end_output() {
  if (tls_) SSL_shutdown(tls_.get());
  shutdown(socket_, SHUT_WR);
}

void Connection::end_output_with(std::string_view bytes) {
  ::send(socket_, bytes.data(), bytes.size(), MSG_MORE);
  end_output();
}

void Connection::close() {
  tls_.reset();
  if (is_open()) ::close(std::exchange(socket_, -1));
}

}  // namespace e2e
