#pragma once

#include <deque>
#include <functional>

#include "gateway/store/store_client.hpp"

namespace stile {

/// Work for Redis that no request waits for: renewals, and guards' settlements that have to be tried again.
class Errands {
 public:
  Errands(Loop& loop, StoreClient& store) : store_(store), timer_(loop, [this] { send_retries(); }) {}

  /// Once. `config` keeps the ops' rules alive.
  Detached send(std::shared_ptr<const Config> config, std::vector<Op> ops);
  /// Until it is acknowledged, for at most `timeouts.guard`. If the queue is full, the guard lapses by itself.
  void retry(std::shared_ptr<const Config> config, const Op& op);

  /// Tries what is left for a moment more, then calls `done`.
  void wind_up(std::function<void()> done);

 private:
  struct Retry {
    std::shared_ptr<const Config> config;
    Op op;
    Time give_up_at;
  };

  Detached send_retries();
  void report_if_done();

  StoreClient& store_;
  Timer timer_;
  std::deque<Retry> retries_;
  std::size_t bytes_ = 0;
  std::size_t running_ = 0;
  bool is_retrying_ = false;
  Time last_try_at_ = Time::max();
  std::function<void()> done_;
};

}  // namespace stile
