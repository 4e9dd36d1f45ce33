#include "gateway/io/stream.hpp"

#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "gateway/io/stream_watch.hpp"

namespace stile {
namespace {

constexpr std::size_t kBulkRoom = 64 << 10;
constexpr std::size_t kLargestPutOff = 16 << 10;
// After this many reads in a row a stream goes back to the loop, so that a fast one cannot starve the others.
constexpr unsigned kReadsPerTurn = 16;

}  // namespace

bool Stream::open(Loop& loop, File socket, Wakeable& listener) {
  error_ = errno;
  if (!socket) return false;
  watch_ = new Watch(loop, *this, listener);
  intrusive_ptr_add_ref(watch_);
  error_ = watch_->assign(socket.get());
  if (error_ == 0) socket_ = socket.release();
  return error_ == 0;
}

void Stream::set_listener(Wakeable& listener) { watch_->listener = &listener; }

void Stream::start_tls(TlsSession session) {
  tls_ = std::move(session);
  SSL_set_fd(tls_.get(), socket_);
}

Stream::~Stream() {
  if (watch_ == nullptr) return;
  watch_->close();
  intrusive_ptr_release(watch_);
}

Io Stream::after_system_call(long result, Direction direction) {
  if (result >= 0) return result > 0 ? Io::done : Io::closed;
  if (errno == EAGAIN || errno == EINTR) return watch_->block(direction);
  error_ = errno;
  return Io::failed;
}

Io Stream::after_tls_call(int result) {
  if (result > 0) return Io::done;
  const int system_error = errno;
  switch (SSL_get_error(tls_.get(), result)) {
    case SSL_ERROR_WANT_READ: return watch_->block(reading);
    case SSL_ERROR_WANT_WRITE: return watch_->block(writing);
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
    watch_->doubt(reading);
    if (::connect(socket_, address.get(), address.size) == 0) return Io::done;
    error_ = errno;
    return error_ == EINPROGRESS ? watch_->block(writing) : Io::failed;
  }
  if (!watch_->is_ready(writing)) return Io::blocked;
  socklen_t size = sizeof error_;
  getsockopt(socket_, SOL_SOCKET, SO_ERROR, &error_, &size);
  return error_ == 0 ? Io::done : Io::failed;
}

Io Stream::handshake() { return after_tls_call(SSL_do_handshake(tls_.get())); }

Io Stream::accept(File& socket, SocketAddress& peer) {
  if (!watch_->is_ready(reading)) return Io::blocked;
  if (++full_reads_ % kReadsPerTurn == 0) return watch_->block(reading);
  peer.size = sizeof peer.storage;
  const int accepted = accept4(socket_, peer.get(), &peer.size, SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (accepted < 0) return errno == ECONNABORTED ? watch_->block(reading) : after_system_call(accepted, reading);
  socket = File(accepted);
  return Io::done;
}

Io Stream::read_now() {
  const std::span<char> room =
      in.prepare(full_reads_ > 0 ? kBulkRoom - in.size() % (kBulkRoom / 2) : Watch::kFirstRoom);
  std::size_t count = 0;
  Io result = Io::done;
  if (tls_) {
    result = after_tls_call(SSL_read_ex(tls_.get(), room.data(), room.size(), &count));
  } else {
    const long received = recv(socket_, room.data(), room.size(), 0);
    count = std::max(received, 0L);
    result = after_system_call(received, reading);
  }
  in.commit(count);
  full_reads_ = count == room.size() || count >= Watch::kFirstRoom ? full_reads_ + 1 : 0;
  // A short read emptied the socket. Were that wrong, the wait would end at once.
  if (result == Io::done && (count < room.size() || full_reads_ % kReadsPerTurn == 0)) watch_->doubt(reading);
  return result;
}

Io Stream::fill() {
  if (const std::optional<Io> result = watch_->take_received(in, error_)) {
    full_reads_ = in.size() >= Watch::kFirstRoom ? 1 : 0;
    return *result;
  }
  if (watch_->may_be_ready(reading) || (tls_ && SSL_has_pending(tls_.get()) != 0)) return read_now();
  return tls_ || full_reads_ > 0 ? watch_->block(reading) : watch_->receive();
}

Io Stream::flush() {
  if (cannot_send_) return Io::failed;
  if (out.empty() || out.size() > kLargestPutOff) return send_now();
  return watch_->is_ready(writing) ? watch_->send_later() : Io::blocked;
}

Io Stream::send_now() {
  while (!out.empty()) {
    if (!watch_->is_ready(writing)) return Io::blocked;
    std::size_t count = 0;
    Io result = Io::done;
    if (tls_) {
      result = after_tls_call(SSL_write_ex(tls_.get(), out.view().data(), out.size(), &count));
      // Part of a record may be out, which OpenSSL does not count yet.
      bytes_sent_ += result == Io::blocked ? 1 : 0;
    } else {
      const long sent = send(socket_, out.view().data(), out.size(), MSG_NOSIGNAL);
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
  if (!watch_->is_ready(reading)) return Io::blocked;
  const long moved = splice(socket_, nullptr, pipe, nullptr, most, SPLICE_F_NONBLOCK | SPLICE_F_MOVE);
  count += std::max(moved, 0L);
  if (moved > 0 && ++full_reads_ % kReadsPerTurn == 0) watch_->doubt(reading);
  return after_system_call(moved, reading);
}

Io Stream::splice_from(int pipe, std::size_t most, std::size_t& count) {
  if (!watch_->is_ready(writing)) return Io::blocked;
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

bool Stream::has_peer_ended() const {
  pollfd question{socket_, POLLRDHUP, 0};
  return poll(&question, 1, 0) > 0;
}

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
