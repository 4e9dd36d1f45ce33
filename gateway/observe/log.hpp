#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>

#include "gateway/io/clock.hpp"

namespace spdlog {
class logger;
}

// Logs are written by threads of their own. If one stalls, its oldest lines are dropped, and no request waits.
namespace stile {

/// Until this is called, as in commands, the messages below go nowhere.
void start_logs();
/// Waits a moment for what is still queued. False if a writer is stuck, and the process must not wait for it at exit.
bool finish_logs();

void log_info(std::string_view message);
void log_warning(std::string_view message);
void log_error(std::string_view message);

/// Keeps a message that could come with every request to one in a while.
class Throttle {
 public:
  bool allows(Duration gap = 10s) {
    const Time now = Clock::now();
    Time due = due_.load(std::memory_order_relaxed);
    return now >= due && due_.compare_exchange_strong(due, now + gap);
  }

 private:
  std::atomic<Time> due_{};
};

/// Where access lines go. Each reload makes a new one, which reopens the file.
class AccessSink {
 public:
  /// "stdout", "off" or a path. Throws Failure.
  explicit AccessSink(const std::string& target = "off");

  explicit operator bool() const { return logger_ != nullptr; }
  void write(std::string_view lines) const;
  /// Blocks of lines that were dropped since the start.
  static std::size_t dropped();

 private:
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace stile
