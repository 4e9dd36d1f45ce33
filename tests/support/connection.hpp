#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>
#include <string_view>

namespace e2e {

/// A free loopback port. It stays bound without listening, so a server can take it and no other test is given it.
class Port {
 public:
  Port();
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;
  ~Port();

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] std::string address() const { return "127.0.0.1:" + std::to_string(number_); }
  [[nodiscard]] std::string url() const { return "http://" + address(); }
  /// Gives a new listening socket.
  [[nodiscard]] int listen() const;

 private:
  int socket_;
  int number_ = 0;
};

/// A blocking socket, with or without TLS. A read that outlasts the test's patience counts as the end.
class Connection {
 public:
  enum class End { not_yet, closed, reset, timed_out };

  explicit Connection(int socket);
  /// `from` is any address of the loopback network. If nobody listens, the connection is not open.
  explicit Connection(const Port& port, const std::string& from = "127.0.0.1");
  Connection(Connection&& other) noexcept;
  Connection& operator=(Connection&&) = delete;
  ~Connection() { close(); }

  /// Takes the session, and gives whether the handshake succeeded.
  bool start_tls(SSL* session);
  [[nodiscard]] SSL* tls() const { return tls_.get(); }

  bool send(std::string_view bytes);
  /// These give less than was asked for if the connection ends first.
  std::string read(std::size_t count);
  std::string read_through(std::string_view delimiter);
  std::string read_to_end() { return read(std::string::npos); }

  void end_output();
  /// The bytes and the end go out in one segment, so the peer has one event for both.
  void end_output_with(std::string_view bytes);
  void close();
  [[nodiscard]] bool is_open() const { return socket_ >= 0; }
  [[nodiscard]] End end() const { return end_; }

 private:
  bool fill();

  int socket_;
  std::shared_ptr<SSL> tls_;
  std::string unread_;
  End end_ = End::not_yet;
};

}  // namespace e2e
