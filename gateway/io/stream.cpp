#include "gateway/io/stream.hpp"

#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "gateway/io/asio.hpp"

#include <boost/asio/basic_stream_socket.hpp>
#include <boost/asio/generic/stream_protocol.hpp>

namespace stile {
namespace {

constexpr std::size_t kFirstRoom = 4 << 10;
constexpr std::size_t kBulkRoom = 64 << 10;
// After this many reads in a row a stream goes back to the loop, so that a fast one cannot starve the others.
constexpr unsigned kReadsPerTurn = 16;

}  // namespace

// Asio tells when the socket is ready and the system calls are made here. Its own reads would need a buffer for as long
// as they wait, and would try the socket once in vain for each message.
struct Stream::Watch {
  Watch(Loop& loop, Wakeable& first_listener) : socket(loop.context().io.get_executor()), listener(&first_listener) {}

  asio::basic_stream_socket<asio::generic::stream_protocol, asio::io_context::executor_type> socket;
  Wakeable* listener;
  std::array<bool, 2> is_ready{true, true};
  std::array<bool, 2> is_awaited{};
};

bool Stream::open(Loop& loop, File socket, Wakeable& listener) {
  close();
  error_ = errno;
  if (!socket) return false;
  watch_ = std::allocate_shared<Watch>(RecyclingAllocator<Watch>(), loop, listener);
  boost::system::error_code error;
  watch_->socket.assign({AF_UNSPEC, 0}, socket.get(), error);
  error_ = error.value();
  if (!error) socket_ = socket.release();
  return !error;
}

void Stream::set_listener(Wakeable& listener) { watch_->listener = &listener; }

void Stream::start_tls(TlsSession session) {
  tls_ = std::move(session);
  SSL_set_fd(tls_.get(), socket_);
}

void Stream::close() {
  if (!watch_) return;
  const int saved = errno;
  boost::system::error_code ignored;
  watch_->listener = nullptr;
  watch_->socket.close(ignored);
  watch_.reset();
  tls_.reset();
  socket_ = -1;
  is_connecting_ = false;
  errno = saved;
}

bool Stream::is_ready(Direction direction) {
  if (!watch_->is_ready[direction]) block(direction);
  return watch_->is_ready[direction];
}

Io Stream::block(Direction direction) {
  watch_->is_ready[direction] = false;
  if (std::exchange(watch_->is_awaited[direction], true)) return Io::blocked;
  watch_->socket.async_wait(direction == reading ? asio::socket_base::wait_read : asio::socket_base::wait_write,
                            Recycled([watch = watch_, direction](boost::system::error_code /*the next call tells*/) {
                              watch->is_awaited[direction] = false;
                              watch->is_ready[direction] = true;
                              if (watch->listener != nullptr) watch->listener->wake();
                            }));
  return Io::blocked;
}

Io Stream::after_system_call(long result, Direction direction) {
  if (result >= 0) return result > 0 ? Io::done : Io::closed;
  if (errno == EAGAIN || errno == EINTR) return block(direction);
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
    watch_->is_ready[reading] = false;
    if (::connect(socket_, address.get(), address.size) == 0) return Io::done;
    error_ = errno;
    return error_ == EINPROGRESS ? block(writing) : Io::failed;
  }
  if (!is_ready(writing)) return Io::blocked;
  socklen_t size = sizeof error_;
  getsockopt(socket_, SOL_SOCKET, SO_ERROR, &error_, &size);
  return error_ == 0 ? Io::done : Io::failed;
}

Io Stream::handshake() { return after_tls_call(SSL_do_handshake(tls_.get())); }

Io Stream::accept(File& socket, SocketAddress& peer) {
  if (!is_ready(reading)) return Io::blocked;
  if (++full_reads_ % kReadsPerTurn == 0) return block(reading);
  peer.size = sizeof peer.storage;
  const int accepted = accept4(socket_, peer.get(), &peer.size, SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (accepted < 0) return errno == ECONNABORTED ? block(reading) : after_system_call(accepted, reading);
  socket = File(accepted);
  return Io::done;
}

Io Stream::receive(std::span<char> room, std::size_t& count) {
  if (tls_) return after_tls_call(SSL_read_ex(tls_.get(), room.data(), room.size(), &count));
  const long result = recv(socket_, room.data(), room.size(), 0);
  count = std::max(result, 0L);
  return after_system_call(result, reading);
}

Io Stream::fill() {
  const bool is_decrypted = tls_ && SSL_has_pending(tls_.get()) != 0;
  if (!is_decrypted && !is_ready(reading)) return Io::blocked;
  const std::span<char> room =
      in.prepare(full_reads_ > 0 || is_decrypted ? kBulkRoom - in.size() % (kBulkRoom / 2) : kFirstRoom);
  std::size_t count = 0;
  const Io result = receive(room, count);
  in.commit(count);
  // A short read emptied the socket. Were that wrong, the wait would end at once.
  full_reads_ = count == room.size() || count >= kFirstRoom ? full_reads_ + 1 : 0;
  if (result == Io::done && (count < room.size() || full_reads_ % kReadsPerTurn == 0))
    watch_->is_ready[reading] = false;
  return result;
}

Io Stream::flush() {
  while (!out.empty()) {
    if (!is_ready(writing)) return Io::blocked;
    std::size_t count = 0;
    Io result = Io::done;
    if (tls_) {
      result = after_tls_call(SSL_write_ex(tls_.get(), out.view().data(), out.size(), &count));
    } else {
      const long sent = send(socket_, out.view().data(), out.size(), MSG_NOSIGNAL);
      count = std::max(sent, 0L);
      result = after_system_call(sent, writing);
    }
    if (result != Io::done) return result == Io::blocked ? result : Io::failed;
    out.consume(count);
  }
  return Io::done;
}

Io Stream::splice_to(int pipe, std::size_t most, std::size_t& count) {
  if (!is_ready(reading)) return Io::blocked;
  const long moved = splice(socket_, nullptr, pipe, nullptr, most, SPLICE_F_NONBLOCK | SPLICE_F_MOVE);
  count += std::max(moved, 0L);
  if (moved > 0 && ++full_reads_ % kReadsPerTurn == 0) watch_->is_ready[reading] = false;
  return after_system_call(moved, reading);
}

Io Stream::splice_from(int pipe, std::size_t most, std::size_t& count) {
  if (!is_ready(writing)) return Io::blocked;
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
