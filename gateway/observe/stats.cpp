#include "gateway/observe/stats.hpp"

#include "rules/keys/record_name.hpp"

namespace stile {
namespace {

template <std::size_t kSize>
void add_each(std::array<std::uint64_t, kSize>& sums, const std::array<std::uint64_t, kSize>& more) {
  std::transform(sums.begin(), sums.end(), more.begin(), sums.begin(), std::plus<>());
}

}  // namespace

void Histogram::add(Clock::duration span) {
  const long microseconds = std::chrono::ceil<std::chrono::microseconds>(span).count();
  ++counts[std::ranges::lower_bound(kBoundsInMicroseconds, microseconds) - kBoundsInMicroseconds.begin()];
  sum += span;
}

Histogram& Histogram::operator+=(const Histogram& other) {
  add_each(counts, other.counts);
  sum += other.sum;
  return *this;
}

void MostRefused::add(const Check& check) {
  const std::size_t hash = std::hash<std::string>()(check.admit.record);
  Entry& slot = slots_[hash % slots_.size()];
  if (slot.count == 0) slot = {hash, 0, check.rule->name, masked(check.key())};
  slot.hash == hash ? ++slot.count : --slot.count;
}

void MostRefused::age(Time now) {
  constexpr Duration kHalfLife = 5min;
  const long halvings = (now - aged_at_) / kHalfLife;
  if (halvings == 0) return;
  aged_at_ += halvings * kHalfLife;
  for (Entry& slot : slots_) slot.count >>= std::min(halvings, 63L);
}

MostRefused& MostRefused::operator+=(const MostRefused& other) {
  for (std::size_t at = 0; at < slots_.size(); ++at) {
    const Entry& theirs = other.slots_[at];
    if (theirs.hash == slots_[at].hash) {
      slots_[at].count += theirs.count;
    } else if (theirs.count > slots_[at].count) {
      slots_[at] = theirs;
    }
  }
  return *this;
}

std::vector<MostRefused::Entry> MostRefused::top(std::size_t count) const {
  std::vector<Entry> entries;
  std::ranges::copy_if(slots_, std::back_inserter(entries), [](const Entry& slot) { return slot.count > 0; });
  std::ranges::sort(entries, std::greater<>(), &Entry::count);
  entries.resize(std::min(count, entries.size()));
  return entries;
}

Stats& Stats::operator+=(const Stats& other) {
  for (const auto& [name, counts] : other.rules) {
    add_each(rules[name].by_tally, counts.by_tally);
    add_each(rules[name].by_outcome, counts.by_outcome);
  }
  add_each(replies_by_class, other.replies_by_class);
  redis += other.redis;
  app += other.app;
  connections_open += other.connections_open;
  connections_accepted += other.connections_accepted;
  most_refused += other.most_refused;
  for (const auto& [origin, problem] : other.upstream_problems) {
    if (upstream_problems[origin].empty()) upstream_problems[origin] = problem;
  }
  return *this;
}

}  // namespace stile
