#pragma once

#include <vector>

#include <boost/intrusive/list.hpp>

#include "gateway/io/stream.hpp"

namespace stile {

/// One loop's streams, in an epoll set that Asio waits on as one descriptor. Were they Asio's own sockets, each wait
/// would cost a system call to ask whether there is input already, which comes to a twentieth of a request.
///
/// It works in stages: every ready socket is read, then all their requests move on, then all that they wrote is sent.
/// Going through the kernel between any two requests would leave the processor's caches cold for each.
class StreamSet {
 public:
  /// Throws Failure.
  StreamSet();

  /// Readable while a stream has news.
  [[nodiscard]] int descriptor() const { return epoll_.get(); }
  /// The guest does its own reading and writing, and is woken when a socket that is watched for it has become ready.
  void set_guest(Wakeable& guest) { guest_ = &guest; }
  /// Until the socket is closed. False if the kernel refuses.
  bool watch_for_guest(int socket);
  /// Reads the streams that have become ready, and gives their number.
  std::size_t receive();
  /// Wakes and sends until every stream waits.
  void serve();
  /// Whether a stream has made way for the others, and wants to go on.
  [[nodiscard]] bool has_paused_streams() const { return !paused_.empty(); }
  /// Whether very many different streams have had news in the last few milliseconds.
  [[nodiscard]] bool is_crowded() const { return is_crowded_; }

 private:
  friend class Stream;
  template <Stream::Hook Stream::*kHook>
  using Queue = boost::intrusive::list<Stream, boost::intrusive::member_hook<Stream, Stream::Hook, kHook>,
                                       boost::intrusive::constant_time_size<false>>;

  /// False if the kernel refuses.
  bool watch(Stream& stream, Stream::Direction direction);
  void forget(const Stream& stream) { by_socket_[stream.socket_] = nullptr; }
  void wake_soon(Stream& stream);
  void close_census();

  File epoll_;
  /// A child process that is just starting keeps a closed socket in the set, so events must not point at streams.
  std::vector<Stream*> by_socket_;
  Queue<&Stream::wake_hook_> waking_;
  Queue<&Stream::wake_hook_> paused_;
  Queue<&Stream::send_hook_> sending_;
  Wakeable* guest_ = nullptr;
  bool guest_has_news_ = false;
  Time census_began_;
  std::size_t counted_ = 0;
  bool is_crowded_ = false;
};

}  // namespace stile
