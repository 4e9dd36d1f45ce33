#include "gateway/io/stream_set.hpp"

#include <sys/epoll.h>

namespace stile {
namespace {

constexpr int kGuests = -1;

}  // namespace

StreamSet::StreamSet() : epoll_(epoll_create1(EPOLL_CLOEXEC)) {
  if (!epoll_) throw Failure("cannot make an epoll set: " + error_text());
}

bool StreamSet::watch(Stream& stream, Stream::Direction direction) {
  const std::uint32_t events =
      EPOLLET | EPOLLIN | EPOLLPRI | EPOLLRDHUP | (direction == Stream::writing ? EPOLLOUT : 0U);
  if ((events & ~stream.watched_events_) == 0) return true;
  epoll_event event{events, {.fd = stream.socket_}};
  if (epoll_ctl(epoll_.get(), stream.watched_events_ == 0 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, stream.socket_, &event) != 0)
    return false;
  stream.watched_events_ = events;
  by_socket_.resize(std::max<std::size_t>(by_socket_.size(), stream.socket_ + 1));
  by_socket_[stream.socket_] = &stream;
  return true;
}

bool StreamSet::watch_for_guest(int socket) {
  epoll_event event{EPOLLET | EPOLLIN | EPOLLOUT, {.fd = kGuests}};
  return epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, socket, &event) == 0;
}

void StreamSet::wake_soon(Stream& stream) {
  if (!stream.wake_hook_.is_linked()) waking_.push_back(stream);
}

void StreamSet::close_census() {
  constexpr Duration kCensus = 2ms;
  constexpr long kCrowd = 96;
  const Clock::duration lasted = Loop::now() - census_began_;
  if (lasted < kCensus) return;
  is_crowded_ = std::exchange(counted_, 0) >= kCrowd && lasted < 2 * kCensus;
  census_began_ = Loop::now();
}

std::size_t StreamSet::receive() {
  // A longer turn would keep the app and the clients waiting for work.
  constexpr int kMostEventsPerTurn = 256;
  std::array<epoll_event, kMostEventsPerTurn> events;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const int count = std::max(epoll_wait(epoll_.get(), events.data(), kMostEventsPerTurn, 0), 0);
  waking_.splice(waking_.end(), paused_);
  for (const epoll_event& event : std::span(events).first(count)) {
    guest_has_news_ |= event.data.fd == kGuests;
    Stream* stream = event.data.fd == kGuests ? nullptr : by_socket_[event.data.fd];
    if (stream == nullptr) continue;
    if (std::exchange(stream->counted_in_, census_began_) != census_began_) ++counted_;
    constexpr std::uint32_t kBroken = EPOLLERR | EPOLLHUP;
    stream->must_read_on_ |= (event.events & (kBroken | EPOLLRDHUP | EPOLLPRI)) != 0;
    if ((event.events & (kBroken | EPOLLOUT)) != 0) stream->on_ready(Stream::writing);
    if ((event.events & ~EPOLLOUT) != 0) stream->on_ready(Stream::reading);
  }
  close_census();
  return count;
}

void StreamSet::serve() {
  do {
    Loop::forget_time();
    if (std::exchange(guest_has_news_, false)) guest_->wake();
    while (!waking_.empty()) {
      Stream& stream = waking_.front();
      waking_.pop_front();
      stream.listener_->wake();
    }
    while (!sending_.empty()) {
      Stream& stream = sending_.front();
      sending_.pop_front();
      stream.send_put_off();
    }
  } while (!waking_.empty());
}

}  // namespace stile
