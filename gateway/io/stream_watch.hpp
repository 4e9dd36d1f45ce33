#pragma once

#include "gateway/io/asio.hpp"
#include "gateway/io/stream.hpp"

#include <boost/asio/basic_stream_socket.hpp>
#include <boost/asio/generic/stream_protocol.hpp>

namespace stile {

/// A stream's socket as Asio knows it. Handlers may run after the stream is gone, so they share this with it.
class Stream::Watch : public Staged {
 public:
  static constexpr std::size_t kFirstRoom = 4 << 10;

  Watch(Loop& loop, Stream& stream, Wakeable& first_listener)
      : listener(&first_listener), context_(loop.context()), socket_(context_.io.get_executor()), stream_(&stream) {}

  /// Gives an errno.
  int assign(int descriptor) {
    boost::system::error_code error;
    socket_.assign({AF_UNSPEC, 0}, descriptor, error);
    return error.value();
  }

  void close() {
    boost::system::error_code ignored;
    socket_.close(ignored);
    stream_ = nullptr;
  }

  [[nodiscard]] bool may_be_ready(Direction direction) const { return is_ready_[direction]; }
  void doubt(Direction direction) { is_ready_[direction] = false; }
  /// Whether to try the socket. If not, the listener will be woken.
  bool is_ready(Direction direction) {
    if (!is_ready_[direction]) block(direction);
    return is_ready_[direction];
  }

  /// Wakes the listener when the socket is ready.
  Io block(Direction direction) {
    is_ready_[direction] = false;
    if (std::exchange(is_awaited_[direction], true)) return Io::blocked;
    socket_.async_wait(direction == reading ? asio::socket_base::wait_read : asio::socket_base::wait_write,
                       Recycled([self = boost::intrusive_ptr(this), direction](boost::system::error_code /*error*/) {
                         self->is_awaited_[direction] = false;
                         self->is_ready_[direction] = true;
                         self->schedule(waking);
                       }));
    return Io::blocked;
  }

  /// Has Asio read, which costs less than a wait and a read, but holds a buffer meanwhile. So only so many do.
  Io receive() {
    if (is_awaited_[reading] || context_.receivers >= context_.most_receivers) return block(reading);
    ++context_.receivers;
    is_awaited_[reading] = true;
    return schedule(receiving);
  }

  /// Moves what `receive` brought to `in`. Nothing if it has not ended.
  std::optional<Io> take_received(Buffer& in, int& error) {
    if (!std::exchange(has_received_, false)) return std::nullopt;
    if (landing_.empty()) {
      error = error_.value();
      return error_ == asio::error::eof ? Io::closed : Io::failed;
    }
    in.empty() ? in.swap(landing_) : in.append(landing_.view());
    landing_.clear();
    return Io::done;
  }

  Io send_later() { return schedule(sending); }

  Wakeable* listener;

 private:
  Io schedule(Stage stage) {
    if (!std::exchange(is_scheduled_[stage], true)) context_.staged[stage].emplace_back(this);
    return Io::blocked;
  }

  void run(Stage stage) override {
    is_scheduled_[stage] = false;
    if (stage == receiving) return start_receiving();
    if (stream_ == nullptr) return;
    if (stage == waking) return listener->wake();
    if (stream_->send_now() != Io::blocked) schedule(waking);
  }

  void start_receiving() {
    const std::span<char> room = landing_.prepare(kFirstRoom);
    socket_.async_read_some(
        asio::buffer(room.data(), room.size()),
        Recycled([self = boost::intrusive_ptr(this)](boost::system::error_code error, std::size_t count) {
          --self->context_.receivers;
          self->landing_.commit(count);
          self->error_ = error;
          self->has_received_ = true;
          self->is_awaited_[reading] = false;
          self->is_ready_[reading] = count == kFirstRoom || error;
          self->schedule(waking);
        }));
  }

  Loop::Context& context_;
  asio::basic_stream_socket<asio::generic::stream_protocol, asio::io_context::executor_type> socket_;
  Stream* stream_;
  Buffer landing_;
  boost::system::error_code error_;
  std::array<bool, 2> is_ready_{true, true};
  std::array<bool, 2> is_awaited_{};
  std::array<bool, 3> is_scheduled_{};
  bool has_received_ = false;
};

}  // namespace stile
