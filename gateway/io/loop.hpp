#pragma once

#include <coroutine>
#include <functional>
#include <initializer_list>
#include <memory>

#include "gateway/io/clock.hpp"
#include "gateway/io/task.hpp"

namespace stile {

/// Whoever wants to know that something has happened.
class Wakeable {
 public:
  virtual ~Wakeable() = default;
  virtual void wake() = 0;
};

class StreamSet;

/// One thread's Asio io_context. Only loop.cpp sees Asio, which keeps the rest quick to compile.
///
/// It works in turns: timers, what other threads have posted, then the streams that are ready.
class Loop {
 public:
  /// Throws Failure.
  Loop();
  ~Loop();

  /// The clock, read once for all the requests of a turn. For a loop's thread only.
  static Time now() {
    if (turn_time == Time()) turn_time = Clock::now();
    return turn_time;
  }

  static void forget_time() { turn_time = {}; }
  /// After work that took long.
  static Time read_clock_again() { return turn_time = Clock::now(); }

  /// Until `stop`.
  void run();
  /// This and `post` may be called from any thread.
  void stop();
  void post(std::function<void()> work);
  /// Wakes `target` when the loop runs out of work, or after a few turns if it does not. `target` may not wake
  /// or write to a stream.
  void defer(Wakeable& target);
  void on_signals(std::initializer_list<int> signals, const std::function<void(int)>& handle);

  /// `co_await loop.enter()` goes on in this loop's thread.
  auto enter() {
    struct Awaiter : std::suspend_always {
      void await_suspend(std::coroutine_handle<> caller) const { loop->post(caller); }
      Loop* loop;
    };
    return Awaiter{{}, this};
  }

  /// Runs the loop until the task has ended.
  template <class Result>
  Result complete(Task<Result> task) {
    struct Stopper {
      static Detached stop_after(Task<Result>& task, Loop& loop) {
        co_await Ending{{}, &task};
        loop.stop();
      }
      struct Ending : std::suspend_always {
        void await_suspend(std::coroutine_handle<> caller) const { task->await_suspend(caller); }
        Task<Result>* task;
      };
    };
    if (!task.await_ready()) {
      Stopper::stop_after(task, *this);
      run();
    }
    return task.await_resume();
  }

  [[nodiscard]] StreamSet& streams() const;

 private:
  friend class Timer;
  struct Context;

  std::size_t sleep();

  static inline thread_local constinit Time turn_time;
  std::unique_ptr<Context> context_;
};

/// Calls back at a deadline. Moving the deadline later, as each request does, touches no timer queue.
class Timer {
 public:
  Timer(Loop& loop, std::function<void()> expire);
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer();

  void set(Time deadline) {
    deadline_ = deadline;
    if (deadline < armed_for_) arm();
  }
  void clear() { deadline_ = Time::max(); }
  [[nodiscard]] bool is_set() const { return deadline_ != Time::max(); }

 private:
  struct State;
  void arm();
  void fire();

  std::shared_ptr<State> state_;
  std::function<void()> expire_;
  Time deadline_ = Time::max();
  Time armed_for_ = Time::max();
};

/// Lets one coroutine sleep until any of its streams is ready, or a deadline passes. It then simply tries them all.
class Waker : public Wakeable {
 public:
  explicit Waker(Loop& loop) : timer_(loop, [this] { resume(false); }) {}

  /// `co_await` gives false if the deadline passed.
  auto until(Time deadline) {
    struct Awaiter : std::suspend_always {
      void await_suspend(std::coroutine_handle<> caller) const { waker->sleeper_ = caller; }
      bool await_resume() const { return waker->was_woken_; }
      Waker* waker;
    };
    deadline_ = deadline;
    timer_.set(std::min(deadline, cancelled_at_));
    return Awaiter{{}, this};
  }
  auto within(Duration span) { return until(Loop::now() + span); }

  /// No wait, this one included, lasts beyond that time.
  void cancel_at(Time time) {
    cancelled_at_ = time;
    if (sleeper_) timer_.set(std::min(deadline_, time));
  }
  [[nodiscard]] bool is_cancelled() const { return cancelled_at_ != Time::max() && Clock::now() >= cancelled_at_; }
  void wake() override { resume(true); }

 private:
  void resume(bool was_woken) {
    if (!sleeper_) return;
    was_woken_ = was_woken;
    timer_.clear();
    std::exchange(sleeper_, nullptr).resume();
  }

  Timer timer_;
  std::coroutine_handle<> sleeper_;
  Time deadline_;
  Time cancelled_at_ = Time::max();
  bool was_woken_ = false;
};

}  // namespace stile
