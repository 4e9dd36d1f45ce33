#include "gateway/io/asio.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

namespace stile {
namespace {

void await_signal(asio::signal_set& signals, const std::function<void(int)>& handle) {
  signals.async_wait([&signals, handle](boost::system::error_code error, int number) {
    if (error) return;
    await_signal(signals, handle);
    handle(number);
  });
}

}  // namespace

Loop::Loop(std::size_t one_of) : context_(std::make_unique<Context>()) {
  constexpr std::size_t kMostReceivers = 2048;
  context_->most_receivers = kMostReceivers / one_of;
}

Loop::~Loop() = default;

void Loop::run() {
  const auto work = asio::make_work_guard(context_->io);
  // A longer turn would keep the app and the clients waiting for work.
  constexpr std::size_t kMostEventsPerTurn = 256;
  constexpr std::size_t kEventsOfABusyTurn = 4;
  constexpr int kMostTurnsDeferred = 4;
  asio::io_context& io = context_->io;
  std::vector<Wakeable*>& deferred = context_->deferred;
  std::size_t events = 0;
  for (int turns_deferred = 0; !io.stopped();) {
    finish_turn();
    if (!deferred.empty() && (events < kEventsOfABusyTurn || ++turns_deferred == kMostTurnsDeferred)) {
      for (turns_deferred = 0; !deferred.empty(); deferred.pop_back()) deferred.back()->wake();
    }
    turn_time = {};
    events = deferred.empty() ? io.run_one() : 0;
    while (events < kMostEventsPerTurn && io.poll_one() > 0) ++events;
  }
  io.restart();
}

void Loop::finish_turn() {
  Context& context = *context_;
  const auto run = [&](Staged::Stage stage) {
    turn_time = {};
    context.running.swap(context.staged[stage]);
    for (const auto& staged : context.running) staged->run(stage);
    context.running.clear();
  };
  do {
    run(Staged::waking);
    run(Staged::sending);
  } while (!context.staged[Staged::waking].empty());
  run(Staged::receiving);
}

void Loop::stop() { context_->io.stop(); }

void Loop::post(std::function<void()> work) { asio::post(context_->io, std::move(work)); }

void Loop::defer(Wakeable& target) { context_->deferred.push_back(&target); }

void Loop::on_signals(std::initializer_list<int> signals, const std::function<void(int)>& handle) {
  context_->signals.emplace(context_->io);
  for (const int number : signals) context_->signals->add(number);
  await_signal(*context_->signals, handle);
}

// A handler may run after its timer is gone, so the two share this.
struct Timer::State {
  State(Loop& loop, Timer& its_owner) : timer(loop.context().io.get_executor()), owner(&its_owner) {}

  std::optional<asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, asio::io_context::executor_type>> timer;
  Timer* owner;
};

Timer::Timer(Loop& loop, std::function<void()> expire)
    : state_(std::allocate_shared<State>(RecyclingAllocator<State>(), loop, *this)), expire_(std::move(expire)) {}

Timer::~Timer() {
  state_->owner = nullptr;
  state_->timer.reset();
}

void Timer::arm() {
  armed_for_ = deadline_;
  state_->timer->expires_at(deadline_);
  state_->timer->async_wait(Recycled([state = state_](boost::system::error_code error) {
    if (!error && state->owner != nullptr) state->owner->fire();
  }));
}

void Timer::fire() {
  armed_for_ = Time::max();
  if (deadline_ > Clock::now()) return set(deadline_);
  clear();
  expire_();
}

}  // namespace stile
