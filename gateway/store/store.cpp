#include "gateway/store/store.hpp"

#include <event2/event.h>
#include <sys/eventfd.h>

#include "gateway/observe/log.hpp"
#include "gateway/store/topology.hpp"

namespace stile {
namespace {

constexpr Duration kBusyTick = 10ms;
constexpr Duration kIdleTick = 100ms;
// A Redis at the edge of its memory refuses on and off. That is one spell of trouble, and one line in the log.
constexpr Duration kRefusalEcho = 2s;

using Event = std::unique_ptr<event, decltype(&event_free)>;

}  // namespace

Channel::Channel(Store& owner, Loop& its_loop)
    : store(owner), loop(its_loop), bell_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {
  if (!bell_) throw Failure("cannot make an eventfd: " + error_text());
}

void Channel::submit(std::vector<Call*>& calls) {
  {
    const std::lock_guard lock(mutex_);
    submitted_.insert(submitted_.end(), calls.begin(), calls.end());
  }
  calls.clear();
  eventfd_write(bell_.get(), 1);
}

void Channel::take_finished(std::vector<Call*>& calls) {
  const std::lock_guard lock(mutex_);
  calls.swap(finished_);
}

Store::Store(RedisSettings settings, Duration timeout) {
  if (settings.tls) context_.tls = TlsContext::for_client(settings.tls->ca, settings.tls->cert, settings.tls->key);
  context_.settings = std::move(settings);
  context_.timeout = timeout;
  context_.finish = [](Call& call) {
    call.finished_at = Clock::now();
    call.home->finishing_.push_back(&call);
  };
}

Store::~Store() { stop(); }

void Store::start() {
  thread_ = std::thread([this] { run(); });
}

void Store::stop() {
  if (!thread_.joinable()) return;
  is_stopping_ = true;
  eventfd_write(channels_.front().bell_.get(), 1);
  thread_.join();
}

void Store::run() {
  const std::unique_ptr<event_config, decltype(&event_config_free)> options(event_config_new(), event_config_free);
  // hiredis asks for writability with every command and gives it up right after. A changelist saves both calls.
  event_config_set_flag(options.get(), EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST);
  const std::unique_ptr<event_base, decltype(&event_base_free)> base(event_base_new_with_config(options.get()),
                                                                     event_base_free);
  context_.base = base.get();

  std::vector<Event> bells;
  for (Channel& channel : channels_) {
    const auto ring = [](evutil_socket_t /*bell*/, short /*what*/, void* rung) {
      static_cast<Channel*>(rung)->store.take_calls(*static_cast<Channel*>(rung));
    };
    // Edge-triggered, so that the eventfd need not be read.
    event_add(
        bells
            .emplace_back(event_new(base.get(), channel.bell_.get(), EV_READ | EV_PERSIST | EV_ET, ring, &channel),
                          event_free)
            .get(),
        nullptr);
  }
  const Event ticker(
      evtimer_new(
          base.get(), [](evutil_socket_t, short, void* self) { static_cast<Store*>(self)->tick(); }, this),
      event_free);

  using Mode = RedisSettings::Mode;
  const Mode mode = context_.settings.mode;
  topology_ = mode == Mode::cluster    ? make_cluster(context_)
              : mode == Mode::sentinel ? make_sentinel(context_)
                                       : make_single(context_);
  for (tick(); !is_stopping_; hand_back()) {
    const Time now = Clock::now();
    const Duration gap = !health_.is_up || topology_->is_busy() ? kBusyTick : kIdleTick;
    if (next_tick_ > now + gap) {
      next_tick_ = now + gap;
      const timeval span{0, std::chrono::microseconds(gap).count()};
      evtimer_add(ticker.get(), &span);
    }
    event_base_loop(base.get(), EVLOOP_ONCE);
  }
  bells.clear();
  event_del(ticker.get());
  topology_.reset();
  event_base_loop(base.get(), EVLOOP_NONBLOCK);  // libevent frees a TLS connection in a callback.
}

void Store::take_calls(Channel& channel) {
  {
    const std::lock_guard lock(channel.mutex_);
    taken_.swap(channel.submitted_);
  }
  for (Call* call : taken_) topology_->send(*call);
  taken_.clear();
  topology_->flush();
}

void Store::tick() {
  next_tick_ = Time::max();
  const Time now = Clock::now();
  // Looking a tick ahead keeps every answer within its deadline.
  topology_->tick(now + std::min(kBusyTick, context_.timeout / 10));
  publish_health(now);
}

void Store::hand_back() {
  for (Channel& channel : channels_) {
    if (channel.finishing_.empty()) continue;
    std::unique_lock lock(channel.mutex_);
    const bool is_announced = !channel.finished_.empty();
    channel.finished_.insert(channel.finished_.end(), channel.finishing_.begin(), channel.finishing_.end());
    lock.unlock();
    channel.finishing_.clear();
    if (!is_announced) channel.loop.post([&channel] { channel.listener->wake(); });
  }
}

void Store::publish_health(Time now) {
  const bool is_refusing = !context_.refusal.empty() && now < context_.refused_at + kRefusalEcho;
  StoreHealth health{
      topology_->is_up() && !is_refusing, {}, context_.may_evict, context_.lacks_persistence, topology_->shards()};
  if (!health.is_up) health.problem = topology_->is_up() ? context_.refusal : topology_->problem();
  if (!health.problem.empty() && !is_logged_down_ && reports_outages_) {
    log_error(concat("Redis is unavailable, so guarded requests get their 'if_store_down' answer: ", health.problem));
    is_logged_down_ = true;
  }
  if (health.is_up && std::exchange(is_logged_down_, false)) log_info("Redis is available again");
  if (health == health_) return;
  const std::lock_guard lock(health_mutex_);
  health_ = std::move(health);
  health_changed_.notify_all();
}

StoreHealth Store::health() const {
  const std::lock_guard lock(health_mutex_);
  return health_;
}

StoreHealth Store::await_health(Duration longest, bool until_up) const {
  std::unique_lock lock(health_mutex_);
  health_changed_.wait_for(lock, longest, [&] { return health_.is_up || (!until_up && !health_.problem.empty()); });
  return health_;
}

}  // namespace stile
