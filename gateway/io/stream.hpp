#pragma once

#include <memory>
#include <string>

#include "gateway/io/buffer.hpp"
#include "gateway/io/file.hpp"
#include "gateway/io/loop.hpp"
#include "gateway/io/socket_address.hpp"
#include "gateway/io/tls.hpp"

namespace stile {

enum class Io {
  done,
  blocked,  ///< The stream's listener is woken when it is worth trying again.
  closed,   ///< The peer has ended its side in good order.
  failed,
};

/// A socket, with or without TLS, and the bytes on their way in and out. No call waits.
class Stream {
 public:
  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  /// Takes a non-blocking socket, once. False if the loop cannot watch another.
  bool open(Loop& loop, File socket, Wakeable& listener);
  void set_listener(Wakeable& listener);
  void start_tls(TlsSession session);

  /// Both are called again until they are no longer blocked.
  Io connect(const SocketAddress& address);
  Io handshake();
  Io accept(File& socket, SocketAddress& peer);

  /// Adds what has arrived to `in`.
  Io fill();
  /// Sends `out`, at once if it is large and else with the rest of the turn. Done means all of it.
  Io flush();
  Io send_now();

  /// Move bytes between the socket and a pipe inside the kernel; not for TLS. They add what they moved to `count`.
  Io splice_to(int pipe, std::size_t most, std::size_t& count);
  Io splice_from(int pipe, std::size_t most, std::size_t& count);

  void end_output();
  /// So that a body that was cut off cannot look whole.
  void reset_on_close() const;

  [[nodiscard]] std::uint64_t bytes_sent() const { return bytes_sent_; }
  [[nodiscard]] bool is_tls() const { return tls_ != nullptr; }
  /// Asks the kernel, which may know before the loop does.
  [[nodiscard]] bool has_peer_ended() const;
  /// Whether the peer has taken bytes from the kernel's queue since the last call, and more are there.
  bool is_draining();
  /// What the last failure was.
  [[nodiscard]] std::string problem() const;

  Buffer in;
  Buffer out;

 private:
  class Watch;
  enum Direction { reading, writing };

  Io after_system_call(long result, Direction direction);
  Io after_tls_call(int result);
  Io read_now();

  Watch* watch_ = nullptr;
  TlsSession tls_;
  std::uint64_t bytes_sent_ = 0;
  int socket_ = -1;
  int error_ = 0;
  int unsent_ = 0;
  unsigned long tls_error_ = 0;
  unsigned full_reads_ = 0;
  bool is_connecting_ = false;
  bool cannot_send_ = false;
};

}  // namespace stile
