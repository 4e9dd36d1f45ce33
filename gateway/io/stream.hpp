#pragma once

#include <array>
#include <optional>
#include <string>

#include <boost/intrusive/list_hook.hpp>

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

  /// Takes a non-blocking socket, once. False if it is none.
  bool open(Loop& loop, File socket, Wakeable& listener);
  void set_listener(Wakeable& listener) { listener_ = &listener; }
  void start_tls(TlsSession session);

  /// Both are called again until they are no longer blocked.
  Io connect(const SocketAddress& address);
  Io handshake();
  Io accept(File& socket, SocketAddress& peer);

  /// Adds what has arrived to `in`.
  Io fill();
  /// Sends `out`, at once if it is large and else with the rest of the turn. Done means all of it. A caller that only
  /// waits for the answer need not be woken by a send that succeeds.
  Io flush(bool wakes_when_sent = true);
  /// False if `flush` would not wait for the rest of the turn.
  bool put_off(bool wakes_when_sent);
  Io send_now();

  /// Move bytes between the socket and a pipe inside the kernel; not for TLS. They add what they moved to `count`.
  Io splice_to(int pipe, std::size_t most, std::size_t& count);
  Io splice_from(int pipe, std::size_t most, std::size_t& count);

  void end_output();
  /// So that a body that was cut off cannot look whole.
  void reset_on_close() const;

  [[nodiscard]] std::uint64_t bytes_sent() const { return bytes_sent_; }
  /// Whether `in` is empty and `fill` is known to be blocked.
  [[nodiscard]] bool is_exhausted() const { return in.empty() && !may_be_ready_[reading] && !read_ahead_; }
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
  friend class StreamSet;
  enum Direction { reading, writing };
  using Hook = boost::intrusive::list_member_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;

  /// Has the listener woken when the socket is ready.
  Io block(Direction direction);
  /// Has the listener woken in the next turn, so that a fast stream cannot starve the others.
  Io pause();
  void on_ready(Direction direction);
  void send_put_off();
  Io after_system_call(long result, Direction direction);
  Io after_tls_call(int result);
  Io read_now();

  StreamSet* set_ = nullptr;
  Wakeable* listener_ = nullptr;
  Hook wake_hook_;
  Hook send_hook_;
  Time counted_in_;
  TlsSession tls_;
  std::uint64_t bytes_sent_ = 0;
  int socket_ = -1;
  int error_ = 0;
  int unsent_ = 0;
  std::uint32_t watched_events_ = 0;
  unsigned long tls_error_ = 0;
  unsigned reads_in_a_row_ = 0;
  std::optional<Io> read_ahead_;  ///< What the next `fill` gives.
  std::array<bool, 2> may_be_ready_{true, true};
  std::array<bool, 2> is_awaited_{};
  bool awaits_fill_ = false;
  bool reads_in_bulk_ = false;
  /// A short read has emptied the socket, unless its end or urgent data is there too.
  bool must_read_on_ = false;
  bool wakes_when_sent_ = false;
  bool is_connecting_ = false;
  bool cannot_send_ = false;
};

}  // namespace stile
