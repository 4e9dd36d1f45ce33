#include "gateway/io/stream.hpp"

#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "gateway/io/stream_set.hpp"

namespace stile {
namespace {

constexpr std::size_t kFirstRoom = 4 << 10;
constexpr std::size_t kBulkRoom = 64 << 10;
constexpr std::size_t kLargestPutOff = 16 << 10;
constexpr unsigned kReadsPerTurn = 16;

bool has_event(int socket, short event) {
  pollfd question{socket, event, 0};
  return poll(&question, 1, 0) > 0;
}

}  // namespace

bool Stream::open(Loop& loop, File socket, Wakeable& listener) {
  error_ = errno;
  set_ = &loop.streams();
  listener_ = &listener;
  socket_ = socket.release();
  return socket_ >= 0;
}

void Stream::start_tls(TlsSession session) {
  tls_ = std::move(session);
  SSL_set_fd(tls_.get(), socket_);
  may_be_ready_[reading] = true;
}

Stream::~Stream() {
  if (watched_events_ != 0) set_->forget(*this);
  if (socket_ >= 0) close(socket_);
}

Io Stream::block(Direction direction) {
  may_be_ready_[direction] = false;
  is_awaited_[direction] = true;
  if (direction == reading) reads_in_a_row_ = 0;
  if (set_->watch(*this, direction)) return Io::blocked;
  error_ = errno;
  return Io::failed;
}

Io Stream::pause() {
  if (wake_hook_.is_linked()) return Io::blocked;
  reads_in_a_row_ = 0;
  set_->paused_.push_back(*this);
  return Io::blocked;
}

void Stream::on_ready(Direction direction) {
  may_be_ready_[direction] = true;
  if (!std::exchange(is_awaited_[direction], false)) return;
  // Bulk is read when its turn comes, or every upload would hold a large buffer at once.
  if (direction == reading && std::exchange(awaits_fill_, false) && !read_ahead_ && !reads_in_bulk_) {
    if (const Io result = fill(); result != Io::blocked) read_ahead_ = result;
  }
  set_->wake_soon(*this);
}

Io Stream::after_system_call(long result, Direction direction) {
  if (result >= 0) return result > 0 ? Io::done : Io::closed;
  if (errno == EAGAIN) return block(direction);
  if (errno == EINTR) return pause();
  error_ = errno;
  return Io::failed;
}

Io Stream::after_tls_call(int result) {
  if (result > 0) return Io::done;
  const int system_error = errno;
  switch (SSL_get_error(tls_.get(), result)) {
    case SSL_ERROR_WANT_READ: return block(reading);
    case SSL_ERROR_WANT_WRITE: return block(writing);
    case SSL_ERROR_ZERO_RETURN: return Io::closed;
    default:
      error_ = system_error;
      tls_error_ = ERR_get_error();
      ERR_clear_error();
      return Io::failed;
  }
}

Io Stream::connect(const SocketAddress& address) {
  if (!std::exchange(is_connecting_, true)) {
    may_be_ready_[reading] = false;
    if (::connect(socket_, address.get(), address.size) == 0) return Io::done;
    error_ = errno;
    return error_ == EINPROGRESS ? block(writing) : Io::failed;
  }
  if (!may_be_ready_[writing]) return block(writing);
  socklen_t size = sizeof error_;
  getsockopt(socket_, SOL_SOCKET, SO_ERROR, &error_, &size);
  return error_ == 0 ? Io::done : Io::failed;
}

Io Stream::handshake() { return after_tls_call(SSL_do_handshake(tls_.get())); }

Io Stream::accept(File& socket, SocketAddress& peer) {
  if (!may_be_ready_[reading]) return block(reading);
  if (++reads_in_a_row_ > kReadsPerTurn) return pause();
  // The kernel makes a socket before it finds that nobody is waiting.
  if (reads_in_a_row_ > 1 && !has_event(socket_, POLLIN)) return block(reading);
  peer.size = sizeof peer.storage;
  const int accepted = accept4(socket_, peer.get(), &peer.size, SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (accepted < 0) return errno == ECONNABORTED ? pause() : after_system_call(accepted, reading);
  socket = File(accepted);
  return Io::done;
}

Io Stream::read_now() {
  const std::span<char> room = in.prepare(reads_in_bulk_ ? kBulkRoom - in.size() % (kBulkRoom / 2) : kFirstRoom);
  std::size_t count = 0;
  Io result = Io::done;
  if (tls_) {
    result = after_tls_call(SSL_read_ex(tls_.get(), room.data(), room.size(), &count));
  } else {
    // Here and in `send_now`, libc's wrapper would add two atomic writes, for the sake of pthread_cancel.
    const long received = syscall(SYS_recvfrom, socket_, room.data(), room.size(), 0, nullptr, nullptr);
    count = std::max(received, 0L);
    result = after_system_call(received, reading);
  }
  in.commit(count);
  if (count > 0) reads_in_bulk_ = count >= kFirstRoom;
  if (result == Io::done && count < room.size() && !tls_ && !must_read_on_) may_be_ready_[reading] = false;
  return result;
}

Io Stream::fill() {
  if (read_ahead_) return *std::exchange(read_ahead_, std::nullopt);
  const Io result = !may_be_ready_[reading] ? block(reading) : ++reads_in_a_row_ > kReadsPerTurn ? pause() : read_now();
  awaits_fill_ = result == Io::blocked;
  return result;
}

Io Stream::flush(bool wakes_when_sent) {
  return put_off(wakes_when_sent) ? Io::blocked : cannot_send_ ? Io::failed : send_now();
}

bool Stream::put_off(bool wakes_when_sent) {
  if (cannot_send_ || out.empty() || out.size() > kLargestPutOff || !may_be_ready_[writing]) return false;
  wakes_when_sent_ = wakes_when_sent;
  if (!send_hook_.is_linked()) set_->sending_.push_back(*this);
  return true;
}

void Stream::send_put_off() {
  const Io result = send_now();
  // TLS can also block for want of input. A listener that was woken then would put off the same send for ever.
  const bool has_news = result == Io::done ? wakes_when_sent_ : result == Io::failed || !may_be_ready_[writing];
  if (has_news) set_->wake_soon(*this);
}

Io Stream::send_now() {
  while (!out.empty()) {
    if (!may_be_ready_[writing]) return block(writing);
    std::size_t count = 0;
    Io result = Io::done;
    if (tls_) {
      result = after_tls_call(SSL_write_ex(tls_.get(), out.view().data(), out.size(), &count));
      // Part of a record may be out, which OpenSSL does not count yet.
      bytes_sent_ += result == Io::blocked ? 1 : 0;
    } else {
      const long sent = syscall(SYS_sendto, socket_, out.view().data(), out.size(), MSG_NOSIGNAL, nullptr, 0);
      count = std::max(sent, 0L);
      result = after_system_call(sent, writing);
    }
    cannot_send_ = result != Io::done && result != Io::blocked;
    if (result != Io::done) return cannot_send_ ? Io::failed : result;
    out.consume(count);
    bytes_sent_ += count;
  }
  return Io::done;
}

Io Stream::splice_to(int pipe, std::size_t most, std::size_t& count) {
  awaits_fill_ = false;
  if (!may_be_ready_[reading]) return block(reading);
  if (++reads_in_a_row_ > kReadsPerTurn) return pause();
  const long moved = splice(socket_, nullptr, pipe, nullptr, most, SPLICE_F_NONBLOCK | SPLICE_F_MOVE);
  count += std::max(moved, 0L);
  return after_system_call(moved, reading);
}

Io Stream::splice_from(int pipe, std::size_t most, std::size_t& count) {
  if (!may_be_ready_[writing]) return block(writing);
  const long moved = splice(pipe, nullptr, socket_, nullptr, most, SPLICE_F_NONBLOCK | SPLICE_F_MOVE);
  count += std::max(moved, 0L);
  return after_system_call(moved, writing);
}

void Stream::end_output() {
  if (tls_ && SSL_is_init_finished(tls_.get()) != 0 && tls_error_ == 0 && SSL_shutdown(tls_.get()) < 0)
    ERR_clear_error();
  shutdown(socket_, SHUT_WR);
}

void Stream::reset_on_close() const {
  const linger at_once{1, 0};
  setsockopt(socket_, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

bool Stream::has_peer_ended() const { return has_event(socket_, POLLRDHUP); }

bool Stream::is_draining() {
  int unsent = 0;
  ioctl(socket_, TIOCOUTQ, &unsent);
  return std::exchange(unsent_, unsent) != unsent && unsent > 0;
}

std::string Stream::problem() const {
  if (tls_ && (tls_error_ != 0 || error_ == 0)) return tls_problem(tls_.get(), tls_error_);
  return error_text(error_);
}

}  // namespace stile
