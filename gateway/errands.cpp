#include "gateway/errands.hpp"

#include "gateway/observe/log.hpp"

namespace stile {
namespace {

constexpr std::size_t kMostBytes = 32 << 20;
constexpr std::size_t kMostPerTry = 1000;
constexpr Duration kPause = 100ms;

std::size_t size_of(const Op& op) { return sizeof op + op.record.size() + op.argument.size(); }

}  // namespace

Detached Errands::send(std::shared_ptr<const Config> config, std::vector<Op> ops) {
  std::vector<Op*> pointers;
  pointers.reserve(ops.size());
  for (Op& op : ops) pointers.push_back(&op);
  ++running_;
  co_await store_.run(pointers, config->timeouts.redis);
  --running_;
  report_if_done();
}

void Errands::retry(std::shared_ptr<const Config> config, const Op& op) {
  if (bytes_ + size_of(op) > kMostBytes) {
    static Throttle throttle;
    if (throttle.allows(1min))
      log_error("too many outcomes wait for Redis; the guards of further ones lapse by their leases");
    return;
  }
  bytes_ += size_of(op);
  const Time give_up_at = Clock::now() + config->timeouts.guard;
  retries_.push_back({std::move(config), op, give_up_at});
  if (!std::exchange(is_retrying_, true)) timer_.set(Clock::now());
}

Detached Errands::send_retries() {
  std::vector<Op*> ops;
  for (std::size_t at = 0; at < std::min(retries_.size(), kMostPerTry); ++at) ops.push_back(&retries_[at].op);
  co_await store_.run(ops, retries_.front().config->timeouts.redis);
  const Time now = Clock::now();
  bool has_failed = false;
  for (std::size_t left = ops.size(); left > 0; --left, retries_.pop_front()) {
    Retry& tried = retries_.front();
    has_failed |= tried.op.answer.is_lost();
    if (tried.op.answer.is_lost() && now < std::min(tried.give_up_at, last_try_at_)) {
      retries_.push_back(std::move(tried));
    } else {
      bytes_ -= size_of(tried.op);
    }
  }
  is_retrying_ = !retries_.empty();
  if (is_retrying_) timer_.set(has_failed && now < last_try_at_ ? now + kPause : now);
  report_if_done();
}

void Errands::wind_up(std::function<void()> done) {
  last_try_at_ = Clock::now() + 2s;
  done_ = std::move(done);
  report_if_done();
}

void Errands::report_if_done() {
  if (done_ && running_ == 0 && !is_retrying_) std::exchange(done_, nullptr)();
}

}  // namespace stile
