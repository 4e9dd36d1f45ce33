#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

#include "gateway/io/recycler.hpp"

namespace stile {

struct RecycledFrame {
  // NOLINTNEXTLINE(misc-new-delete-overloads)
  [[gnu::always_inline]] static void* operator new(std::size_t size) { return recycler::take(size); }
  [[gnu::always_inline]] static void operator delete(void* frame, std::size_t size) { recycler::give(frame, size); }
  static std::suspend_never initial_suspend() { return {}; }
};

template <class Result>
struct TaskResult {
  void return_value(Result given) { value.emplace(std::move(given)); }
  Result take() { return std::move(*value); }
  std::optional<Result> value;
};

template <>
struct TaskResult<void> {
  static void return_void() {}
  static void take() {}
};

/// A coroutine that starts at once and must be awaited. One that never has to wait costs little more than a call,
/// whereas Asio 1.74's awaitable allocates for each nested frame and yields to the loop for each operation.
///
/// g++ 12 miscompiles `?:`, capturing lambdas and aggregates inside a `co_await` expression, and a `co_await` in an
/// `if` of a coroutine without local variables. Name such things first.
template <class Result = void>
class [[nodiscard]] Task {
 public:
  struct promise_type : RecycledFrame, TaskResult<Result> {  // NOLINT(readability-identifier-naming)
    struct Finish : std::suspend_always {
      [[nodiscard]] std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) const noexcept {
        return self.promise().caller;
      }
    };
    Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
    static Finish final_suspend() noexcept { return {}; }
    void unhandled_exception() { error = std::current_exception(); }

    std::coroutine_handle<> caller = std::noop_coroutine();
    std::exception_ptr error;
  };

  Task(Task&& other) noexcept : self_(std::exchange(other.self_, nullptr)) {}
  Task& operator=(Task&&) = delete;
  ~Task() {
    if (self_) self_.destroy();
  }

  [[nodiscard]] bool await_ready() const { return self_.done(); }
  void await_suspend(std::coroutine_handle<> caller) { self_.promise().caller = caller; }
  Result await_resume() {
    if (self_.promise().error) std::rethrow_exception(self_.promise().error);
    return self_.promise().take();
  }

 private:
  explicit Task(std::coroutine_handle<promise_type> self) : self_(self) {}
  std::coroutine_handle<promise_type> self_;
};

/// A coroutine that nobody awaits. It frees itself when it ends.
struct Detached {
  struct promise_type : RecycledFrame, TaskResult<void> {  // NOLINT(readability-identifier-naming)
    static Detached get_return_object() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    static void unhandled_exception() { std::terminate(); }
  };
};

}  // namespace stile
