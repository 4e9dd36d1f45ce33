#include "gateway/store/link.hpp"

#include <event2/event.h>

#include "gateway/io/stream_set.hpp"

namespace stile {
namespace {

constexpr Duration kTick = 100ms;
constexpr Duration kTickWhileDown = 10ms;
// Links find a restarted Redis or a new primary each at its own pace, within a few tries of the first.
constexpr Duration kCatchingUp = 500ms;
// A Redis at the edge of its memory refuses on and off. That is one spell of trouble, and one line in the log.
constexpr Duration kRefusalEcho = 2s;

event_base* make_base() {
  const std::unique_ptr<event_config, decltype(&event_config_free)> options(event_config_new(), event_config_free);
  event_config_set_flag(options.get(), EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
  // hiredis asks for writability with every command and gives it up right after, which is free with poll.
  event_config_avoid_method(options.get(), "epoll");
  event_base* base = event_base_new_with_config(options.get());
  if (base == nullptr) throw Failure("cannot start libevent: " + error_text());
  return base;
}

std::unique_ptr<Topology> make_topology(StoreContext& context) {
  switch (context.store.settings.mode) {
    case RedisSettings::Mode::cluster: return make_cluster(context);
    case RedisSettings::Mode::sentinel: return make_sentinel(context);
    default: return make_single(context);
  }
}

}  // namespace

StoreLink::StoreLink(Store& store, Loop& loop, std::function<void(Call&)> finish)
    : store_(store),
      number_(store.add_link()),
      finish_(std::move(finish)),
      base_(make_base(), event_base_free),
      context_(store, loop.streams(), base_.get()),
      topology_(make_topology(context_)),
      ticker_(loop, [this] { tick(); }) {
  context_.tick_by = [this](Time time) { tick_by(time); };
  loop.streams().set_guest(*this);
  tick_by(Clock::now());
}

StoreLink::~StoreLink() {
  topology_.reset();
  event_base_loop(base_.get(), EVLOOP_NONBLOCK);  // It frees a TLS connection in a callback.
}

void StoreLink::send(std::span<Call* const> calls) {
  // A command may have waited long for its reader, and Redis closes idle connections.
  if (Clock::now() - kTick > next_tick_) run_libevent();
  unsent_.insert(unsent_.end(), calls.begin(), calls.end());
  pass_on_calls();
}

void StoreLink::pass_on_calls() {
  if (unsent_.empty()) return;
  const Time due = std::ranges::min(unsent_, {}, &Call::deadline)->deadline - context_.lead;
  tick_by(due);
  // Once one worker serves again, a short wait is better than a 503 from another.
  if (!topology_->is_up() && Clock::now() < std::min(due, store_.regained_at.load() + kCatchingUp))
    return tick_by(Clock::now() + kTickWhileDown);
  for (Call* call : unsent_) topology_->send(*call);
  unsent_.clear();
  topology_->flush();
  if (store_.tls) run_libevent();  // So far the commands are only in the bridge.
  if (!context_.finished.empty()) tick_by(Loop::now());
}

void StoreLink::run_libevent() {
  event_base_loop(base_.get(), EVLOOP_NONBLOCK);
  if (!std::exchange(was_up_, topology_->is_up()) && was_up_) store_.regained_at = Clock::now();
}

void StoreLink::wake() {
  run_libevent();
  // Outside hiredis's callbacks, since a request that goes on may send again.
  finishing_.swap(context_.finished);
  for (Call* call : finishing_) finish_(*call);
  finishing_.clear();
}

void StoreLink::tick() {
  next_tick_ = Time::max();
  const Time now = Loop::read_clock_again();
  run_libevent();  // An answer that has waited for this thread is not late.
  topology_->tick(now);
  pass_on_calls();
  report_health(now);
  tick_by(now + (health_.is_up ? kTick : kTickWhileDown));
  wake();
}

void StoreLink::tick_by(Time time) {
  if (time < next_tick_) ticker_.set(next_tick_ = time);
}

void StoreLink::report_health(Time now) {
  const bool is_refusing = !context_.refusal.empty() && now < context_.refused_at + kRefusalEcho;
  StoreHealth health{
      topology_->is_up() && !is_refusing, {}, context_.may_evict, context_.lacks_persistence, topology_->shards(),
      topology_->named_primary()};
  if (!health.is_up) health.problem = topology_->is_up() ? context_.refusal : topology_->problem();
  if (health != health_) store_.report(number_, health_ = std::move(health));
}

}  // namespace stile
