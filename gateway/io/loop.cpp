#include "gateway/io/loop.hpp"

#include <thread>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

#include "gateway/io/stream_set.hpp"

namespace stile {
namespace {

namespace asio = boost::asio;

constexpr std::size_t kEventsOfABusyTurn = 4;
constexpr std::size_t kEventsOfAFullTurn = 16;
constexpr int kMostTurnsDeferred = 4;
constexpr std::chrono::microseconds kGathering{20};  // The kernel's timer slack adds 50.

template <class Item>
struct RecyclingAllocator {
  using value_type = Item;  // NOLINT(readability-identifier-naming)
  RecyclingAllocator() = default;
  template <class Other>
  RecyclingAllocator(const RecyclingAllocator<Other>& /*other*/) {}
  Item* allocate(std::size_t count) { return static_cast<Item*>(recycler::take(count * sizeof(Item))); }
  void deallocate(Item* items, std::size_t count) { recycler::give(items, count * sizeof(Item)); }
  bool operator==(const RecyclingAllocator&) const = default;
};

/// A handler whose operation Asio keeps in recycled memory.
template <class Handler>
struct Recycled : Handler {
  using allocator_type = RecyclingAllocator<char>;  // NOLINT(readability-identifier-naming)
  explicit Recycled(Handler handler) : Handler(std::move(handler)) {}
  [[nodiscard]] allocator_type get_allocator() const { return {}; }
};

void await_signal(asio::signal_set& signals, const std::function<void(int)>& handle) {
  signals.async_wait([&signals, handle](boost::system::error_code error, int number) {
    if (error) return;
    await_signal(signals, handle);
    handle(number);
  });
}

}  // namespace

struct Loop::Context {
  Context() { news.assign(streams.descriptor()); }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() { news.release(); }

  StreamSet streams;
  // Descriptors and timers belong to the loop's thread, so they need no locks. Posting from others stays safe.
  asio::io_context io{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO};
  asio::posix::basic_stream_descriptor<asio::io_context::executor_type> news{io.get_executor()};
  std::optional<asio::signal_set> signals;
  std::vector<Wakeable*> deferred;
  bool awaits_news = false;
};

Loop::Loop() : context_(std::make_unique<Context>()) {}

Loop::~Loop() = default;

StreamSet& Loop::streams() const { return context_->streams; }

void Loop::run() {
  const auto work = asio::make_work_guard(context_->io);
  StreamSet& streams = context_->streams;
  std::vector<Wakeable*>& deferred = context_->deferred;
  std::size_t events = 0;
  for (int turns_deferred = 0; !context_->io.stopped(); events += streams.receive()) {
    streams.serve();
    const bool may_rest = deferred.empty() && !streams.has_paused_streams();
    if (!deferred.empty() && (events < kEventsOfABusyTurn || ++turns_deferred == kMostTurnsDeferred)) {
      for (turns_deferred = 0; !deferred.empty(); deferred.pop_back()) deferred.back()->wake();
    }
    // In a crowd more is about to arrive, and being woken for each message costs this thread and its peers a tenth
    // of their time.
    const bool gathers = may_rest && events > 0 && events < kEventsOfAFullTurn && streams.is_crowded();
    if (gathers) std::this_thread::sleep_for(kGathering);
    forget_time();
    events = gathers || events >= kEventsOfABusyTurn || streams.has_paused_streams() ? context_->io.poll() : sleep();
  }
  context_->io.restart();
}

std::size_t Loop::sleep() {
  if (!std::exchange(context_->awaits_news, true)) {
    context_->news.async_wait(asio::posix::descriptor_base::wait_read,
                              Recycled([this](boost::system::error_code) { context_->awaits_news = false; }));
  }
  return context_->io.run_one();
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
  State(Loop& loop, Timer& its_owner) : timer(loop.context_->io.get_executor()), owner(&its_owner) {}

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
