// Seeded runs of each kind against a plain model of its promise.
#include <map>

#include "tests/scripts/fixture.hpp"

namespace stile::test {

class Models : public Scripts {
 protected:
  static constexpr int kSteps = 500;

  /// Moves the clock on by about `usual`, in a way that often lands exactly on a boundary.
  void advance(Duration usual) {
    at(now() + chance_.one_of<Duration>({0ms, 0ms, 1ms, usual - 1ms, usual, usual, 2 * usual}) +
       (chance_.below(100) == 0 ? 50 * usual : 0ms));
  }

  /// Takes one of the latest items out.
  template <class Item>
  Item take_recent(std::vector<Item>& items) {
    const auto chosen = items.end() - 1 - chance_.below(std::min<std::size_t>(items.size(), 6));
    const Item item = *chosen;
    items.erase(chosen);
    return item;
  }

  struct Hit {
    Visit* visit;
    Duration at;
  };

  /// Sometimes refunds a hit.
  std::optional<Hit> maybe_refund(std::vector<Hit>& hits) {
    if (hits.empty() || chance_.below(6) != 0) return std::nullopt;
    const Hit hit = take_recent(hits);
    end(*hit.visit, Outcome::undelivered);
    return hit;
  }

  static long count_after(const std::vector<Hit>& hits, Duration start) {
    return std::ranges::count_if(hits, [&](const Hit& hit) { return hit.at > start; });
  }

  void TearDown() override {
    EXPECT_GT(refusals_, kSteps / 20) << "the run must reach the limit";
    Scripts::TearDown();
  }

  Visit& counted(Visit& visit) {
    refusals_ += visit.said == kOk ? 0 : 1;
    return visit;
  }

 private:
  int refusals_ = 0;
};

INSTANTIATE_TEST_SUITE_P(Lua, Models, testing::Values(Way::one_call, Way::step_by_step));

TEST_P(Models, SlidingQuotaIsExactUpTo20) {
  use_rule("quota: [1 per 1s, 4 per 8s, 20 per 60s]");
  std::vector<Hit> hits;
  for (int step = 0; step < kSteps; ++step) {
    advance(1s);
    maybe_refund(hits);
    Duration wait{};
    for (const auto& [count, span] : {std::pair(1U, 1s), {4U, 8s}, {20U, 60s}}) {
      if (hits.size() >= count) wait = std::max(wait, hits[hits.size() - count].at + span - now());
    }
    Visit& visit = counted(send());
    ASSERT_EQ(visit.said, wait > 0ms ? limited_for(wait) : kOk) << step;
    if (wait == 0ms) hits.push_back({&visit, now()});
  }
}

TEST_P(Models, LargeSlidingQuotaRemembersAtMostATwentiethTooLong) {
  for (const long count : {21, 50}) {
    use(concat("r", Decimal(count), ": {quota: ", Decimal(count), " per 10s}"));
    std::vector<Hit> hits;
    for (int step = 0; step < kSteps; ++step) {
      advance(Duration(5000 / count));
      maybe_refund(hits);
      Visit& visit = counted(send());
      if (visit.said == kOk) {
        hits.push_back({&visit, now()});
        ASSERT_LE(count_after(hits, now() - 10s), count) << step;
        continue;
      }
      ASSERT_GE(count_after(hits, now() - 10'500ms), count) << step;
      const Duration exact_wait = hits[hits.size() - count].at + 10s - now();
      ASSERT_GE(visit.verdict.retry_after, std::max(exact_wait, 1ms)) << step;
      ASSERT_LE(visit.verdict.retry_after, exact_wait + 500ms) << step;
    }
  }
}

TEST_P(Models, FixedAndCalendarQuotasCountEachWindowByItself) {
  for (const bool is_fixed : {true, false}) {
    use_rule(concat("quota: 5 per minute, window: ", is_fixed ? "fixed" : "calendar"));
    std::vector<Hit> hits;
    Duration opened{};
    for (int step = 0; step < kSteps; ++step) {
      advance(10s);
      maybe_refund(hits);
      if (opened + 1min <= now() || count_after(hits, opened - 1ms) == 0) opened = now();
      if (!is_fixed) opened = now() - now() % 1min;
      const bool is_full = count_after(hits, opened - 1ms) == 5;
      Visit& visit = counted(send());
      ASSERT_EQ(visit.said, is_full ? limited_for(opened + 1min - now()) : kOk) << step;
      if (!is_full) hits.push_back({&visit, now()});
    }
  }
}

TEST_P(Models, RateIsABucket) {
  use_rule("rate: 4 per second, burst: 3");
  Duration full_at{};
  for (int step = 0; step < kSteps; ++step) {
    advance(125ms);
    const Duration wait = full_at - 2 * 250ms - now();
    ASSERT_EQ(counted(send()).said, wait > 0ms ? limited_for(wait) : kOk) << step;
    if (wait <= 0ms) full_at = std::max(full_at, now()) + 250ms;
  }
}

TEST_P(Models, RateRefundsNeverLetMoreThroughThanTheBucketWould) {
  use_rule("rate: 4 per second, burst: 3");
  std::vector<Hit> hits;
  for (int step = 0; step < 2 * kSteps; ++step) {
    advance(125ms);
    maybe_refund(hits);
    if (Visit& visit = counted(send()); visit.said == kOk) hits.push_back({&visit, now()});
  }
  Duration full_at{};
  for (const Hit& hit : hits) {
    ASSERT_LE(full_at - 2 * 250ms, hit.at) << hit.at.count();
    full_at = std::max(full_at, hit.at) + 250ms;
  }
}

TEST_P(Models, DistinctIsASetOfRecentValues) {
  for (const bool slides : {true, false}) {
    use_rule(concat("distinct: 3 per 10s, of: item, window: ", slides ? "sliding" : "fixed"));
    std::map<unsigned, Duration> ends;
    for (int step = 0; step < kSteps; ++step) {
      advance(1s);
      std::erase_if(ends, [&](const auto& entry) { return entry.second <= now(); });
      Duration first_end = now() + 10s;
      for (const auto& entry : ends) first_end = std::min(first_end, entry.second);
      const unsigned item = chance_.below(6);
      const bool passes = ends.contains(item) || ends.size() < 3;
      Visit& visit = counted(send(concat("user=ada&item=", Decimal(item))));
      ASSERT_EQ(visit.said, passes ? kOk : limited_for(first_end - now())) << step;
      if (passes) ends[item] = slides ? now() + 10s : first_end;
    }
  }
}

TEST_P(Models, OnceIsOneClaim) {
  use_rule("once: 20s, hold_unknown: 4s");
  Visit* holder = nullptr;
  Duration free_at{};
  for (int step = 0; step < kSteps; ++step) {
    advance(2s);
    if (free_at <= now()) holder = nullptr;
    if (const unsigned deed = chance_.below(8); holder != nullptr && deed == 0) {
      renew(*holder);
      free_at = now() + 14s;
    } else if (holder != nullptr && deed <= 4) {
      const auto outcome = static_cast<Outcome>(deed - 1);
      end(*std::exchange(holder, nullptr), outcome);
      free_at = now() + (outcome == Outcome::success ? 20s : outcome == Outcome::unknown ? 4s : 0s);
    }
    Visit& visit = counted(send());
    ASSERT_EQ(visit.said, free_at <= now() ? kOk : refused(409)) << step;
    if (free_at <= now()) std::tie(holder, free_at) = std::pair(&visit, now() + 14s);
  }
}

TEST_P(Models, ConcurrentIsASetOfLeases) {
  use_rule("concurrent: 3, lease: 8s");
  std::vector<Hit> leases;
  for (int step = 0; step < kSteps; ++step) {
    advance(1s);
    maybe_refund(leases);
    if (!leases.empty() && chance_.below(3) == 0) {
      const Hit lease = take_recent(leases);
      renew(*lease.visit);
      leases.push_back({lease.visit, count_after(leases, now() - 8s) < 3 ? now() : lease.at});
    }
    const bool has_room = count_after(leases, now() - 8s) < 3;
    Visit& visit = counted(send());
    ASSERT_EQ(visit.said, has_room ? kOk : refused(409)) << step;
    if (has_room) leases.push_back({&visit, now()});
  }
}

}  // namespace stile::test
