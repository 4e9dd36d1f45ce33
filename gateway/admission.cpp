#include "gateway/admission.hpp"

namespace stile {
namespace {

// For each worker. With the longest pause, these bound the polls that Redis gets.
constexpr std::size_t kMostWaiters = 4096;
constexpr std::size_t kMostWaitersForOneKey = 1024;
constexpr Duration kShortestPause = 5ms;
constexpr Duration kLongestPause = 100ms;

}  // namespace

void Admission::reset(Site& site) {
  site_ = &site;
  checks_ = {};
  trial.start(checks_, false);
  not_after = Time::max();
  time_in_redis = {};
  renewal_.clear();
}

Task<> Admission::ask(std::span<Op* const> ops) {
  const Time start = Loop::now();
  is_asking_ = true;
  co_await bench_.store.run(ops, site_->config.timeouts.redis);
  is_asking_ = false;
  const Clock::duration took = Loop::now() - start;
  time_in_redis += took;
  bench_.stats.redis.add(took);
}

Task<Verdict> Admission::admit(std::span<Check* const> checks, Client& client) {
  checks_ = checks;
  const Time began = Loop::now();
  trial.start(checks, bench_.store.is_sharded());
  site_->refusals.recall(checks, began);
  for (Time asked_at = began;; asked_at = Loop::now(), trial.try_again()) {
    bool has_asked = false;
    for (auto ops = trial.next_ops(); !ops.empty(); ops = trial.next_ops(), has_asked = true) co_await ask(ops);
    const auto waited = std::chrono::floor<Duration>(asked_at - began);
    Verdict verdict = trial.verdict(waited);
    if (verdict.type == Verdict::Type::admit) {
      start_renewing();
      co_return verdict;
    }
    if (has_asked) site_->refusals.remember(checks, asked_at);
    co_await settle(trial.undo(verdict));
    if (verdict.type != Verdict::Type::wait) co_return verdict;
    if (co_await wait(verdict, client, waited)) continue;
    verdict = trial.verdict(Duration::max());
    const auto give_back =
        client.stream.has_peer_ended() ? trial.settle_all(Outcome::undelivered) : trial.undo(verdict);
    co_await settle(give_back);
    co_return verdict;
  }
}

Task<bool> Admission::wait(const Verdict& verdict, Client& client, Duration waited) {
  const std::string& record = verdict.by->admit.record;
  std::size_t& rivals = bench_.waiters_by_record[record];
  const bool has_room = ++rivals <= kMostWaitersForOneKey && bench_.waiters < kMostWaiters;
  if (has_room) {
    // A lock is usually free again soon. The jitter keeps waiters from asking in step.
    const std::chrono::microseconds pause = std::clamp(waited / 4, kShortestPause, kLongestPause);
    const auto jittered = pause / 2 + std::chrono::microseconds(bench_.random.quick() % pause.count());
    ++bench_.waiters;
    co_await client.waker.until(Loop::now() + std::min<Clock::duration>(jittered, verdict.by->kind().wait - waited));
    --bench_.waiters;
  }
  if (--rivals == 0) bench_.waiters_by_record.erase(record);
  co_return has_room && !client.stream.has_peer_ended() && !client.waker.is_cancelled();
}

Task<> Admission::settle(std::span<Op* const> ops) {
  if (ops.empty()) co_return;
  // A second wait for a Redis that has just failed would break the promise of an answer within `timeouts.redis`.
  const bool has_just_failed =
      std::ranges::any_of(checks_, [](const Check* check) { return check->tally == Tally::store_down; });
  if (has_just_failed) {
    hand_over(ops);
    co_return;
  }
  co_await ask(ops);
  for (const Op* op : ops) {
    if (op->answer.is_lost() && op->rule->kind->is_guard()) bench_.errands.retry(site_->setup.config, *op);
  }
}

void Admission::hand_over(std::span<Op* const> ops) {
  std::vector<Op> refunds;
  for (const Op* op : ops)
    op->rule->kind->is_guard() ? bench_.errands.retry(site_->setup.config, *op) : refunds.push_back(*op);
  if (!refunds.empty()) bench_.errands.send(site_->setup.config, std::move(refunds));
}

void Admission::start_renewing() {
  renew_every_ = Duration::max();
  bool is_enforced = false;
  for (const Check* check : checks_) {
    if (!check->is_held || check->kind().lease == 0ms) continue;
    renew_every_ = std::min(renew_every_, check->kind().lease / 3);
    is_enforced |= !check->rule->is_shadow;
  }
  if (renew_every_ == Duration::max()) return;
  const Time now = Loop::now();
  release_at_ = now + site_->config.timeouts.guard;
  if (is_enforced) not_after = release_at_;
  renewal_.set(std::min(now + renew_every_, release_at_));
}

void Admission::renew() {
  const Time now = Loop::now();
  if (now >= release_at_) {
    // While its ops are with Redis, the trial must not be touched.
    return is_asking_ ? renewal_.set(now + 10ms) : hand_over(trial.settle_all(Outcome::unknown));
  }
  std::vector<Op> ops;
  for (const Check* check : checks_) {
    if (check->is_held && check->kind().lease > 0ms)
      ops.push_back({check->rule, Action::renew, check->admit.record, check->admit.argument, {}});
  }
  if (ops.empty()) return;
  bench_.errands.send(site_->setup.config, std::move(ops));
  renewal_.set(std::min(now + renew_every_, release_at_));
}

}  // namespace stile
