#include "tests/scripts/fixture.hpp"

namespace stile::test {

TEST_P(Scripts, SlidingQuotaFreesEachHitAfterItsSpan) {
  use_rule("quota: 2 per 60s");
  expect({{0s, kOk},
          {20s, kOk},
          {45s, limited_for(15s)},
          {45s, kOk, Outcome::success, "user=bob"},
          {59'999ms, limited_for(1ms)},
          {60s, kOk},
          {60s, limited_for(20s)},
          {80s, kOk}});
}

TEST_P(Scripts, FixedQuotaOpensWithTheFirstHit) {
  use_rule("quota: 2 per 60s, window: fixed");
  expect({{10s, kOk}, {69s, kOk}, {69'999ms, limited_for(1ms)}});
  EXPECT_EQ(expiry(), 70s);
  expect({{70s, kOk}, {70s, kOk}, {71s, limited_for(59s)}});
  EXPECT_EQ(expiry(), 130s);
}

TEST_P(Scripts, EveryQuotaOfAListMustHold) {
  for (const std::string window : {"sliding", "fixed", "calendar"}) {
    SCOPED_TRACE(window);
    SetUp();
    use_rule("quota: [3 per 24h, 1 per 60s], window: " + window);
    expect({{0s, kOk},
            {30s, limited_for(30s)},
            {60s, kOk},
            {120s, kOk},
            {150s, limited_for(24h - 150s)},
            {1h, limited_for(23h)}});
    EXPECT_EQ(expiry(), window == "sliding" ? 24h + 120s : 24h);
    expect({{24h, kOk}});
  }
}

TEST_P(Scripts, QuotaReportsWhatIsLeftOfTheTightest) {
  use_rule("quota: [2 per 10s, 3 per 1h], charge: success");
  EXPECT_EQ(send().quota_headers(), "2 1 10");
  at(4s);
  Visit& refunded = send();
  EXPECT_EQ(refunded.quota_headers(), "2 0 6");
  end(refunded, Outcome::failure);
  EXPECT_EQ(refunded.quota_headers(), "2 1 6");
  expect({{20s, kOk}});
  at(40s);
  EXPECT_EQ(send().quota_headers(), "3 0 3560");
  EXPECT_EQ(shown(), "{used:3,limit:3,remaining:0,reset_in:3560,banned_for:0}");
}

TEST_P(Scripts, CalendarDayMayLackItsMidnight) {
  use_rule("quota: 1 per day, window: calendar", "America/Santiago");
  const Duration start = day(9, 5) + 4h;
  expect({{start - 1h, kOk}, {start - 1ms, limited_for(1ms)}, {start, kOk}, {start, limited_for(23h)}});
  EXPECT_EQ(expiry(), start + 23h);
  expect({{start + 23h, kOk}});
}

TEST_P(Scripts, CalendarDayMayLast25Hours) {
  use_rule("quota: 1 per day, window: calendar", "America/Santiago");
  const Duration start = day(4, 3) + 3h;
  expect({{start, kOk}, {start, limited_for(25h)}, {start + 24h, limited_for(1h)}, {start + 25h, kOk}});
}

TEST_P(Scripts, CalendarHourThatHappensTwiceIsTwoWindows) {
  use_rule("quota: 1 per hour, window: calendar", "America/Santiago");
  const Duration change = day(4, 4) + 3h;
  expect({{change - 30min, kOk}, {change - 1min, limited_for(1min)}, {change, kOk}, {change, limited_for(1h)}});
}

TEST_P(Scripts, CalendarHourFollowsAnOddOffset) {
  use_rule("quota: 1 per hour, window: calendar", "Asia/Kathmandu");
  expect({{0min, kOk}, {0min, limited_for(15min)}, {15min, kOk}});
}

TEST_P(Scripts, CalendarWeekStartsOnMonday) {
  use_rule("quota: 1 per week, window: calendar", "Asia/Shanghai");
  const Duration monday = day(1, 4) - 8h;
  expect({{0s, kOk}, {monday - 1ms, limited_for(1ms)}, {monday, kOk}, {monday, limited_for(7 * 24h)}});
}

TEST_P(Scripts, CalendarMonthHasItsOwnLength) {
  use_rule("quota: 1 per month, window: calendar");
  expect({{0s, kOk}, {day(1, 31), limited_for(24h)}, {day(2, 1), kOk}, {day(2, 1), limited_for(28 * 24h)}});
}

TEST_P(Scripts, CalendarFollowsTheClockOfRedis) {
  use_rule("quota: 1 per minute, window: calendar");
  Duration start = 1h;
  for (const Duration skew : {-40s, 40s, -600s, 600s}) {
    gateway_skew_ = skew;
    expect({{start + 30s, kOk}, {start + 35s, limited_for(25s)}});
    start += 1min;
  }
}

TEST_P(Scripts, ChargeSaysWhichOutcomesStayCounted) {
  using enum Outcome;
  const std::pair<std::string, std::vector<Outcome>> charges[] = {
      {"attempt", {success, failure, unknown}}, {"success", {success, unknown}}, {"failure", {failure, unknown}}};
  for (const char* limit : {"quota: 1 per 1h", "quota: 1 per 1h, window: fixed", "quota: 1 per hour, window: calendar",
                            "rate: 1 per 1h", "distinct: 1 per 1h, of: item"}) {
    for (const auto& [charge, kept] : charges) {
      use_rule(concat(limit, ", success: {status: 200}, charge: ", charge));
      for (const Outcome outcome : {undelivered, success, failure, unknown}) {
        SCOPED_TRACE(concat(limit, ", ", charge, ", ", name_of(outcome)));
        SetUp();
        end(send("user=ada&item=1"), outcome);
        const bool stays = std::ranges::count(kept, outcome) > 0;
        EXPECT_EQ(record_names().size(), stays ? 1U : 0U);
        EXPECT_EQ(send("user=ada&item=2").said, stays ? limited_for(1h) : kOk);
      }
    }
  }
}

TEST_P(Scripts, RefundNeverGoesIntoALaterWindow) {
  for (const char* limit : {"quota: 1 per 60s", "quota: 1 per 60s, window: fixed", "rate: 1 per 60s",
                            "quota: 1 per minute, window: calendar", "distinct: 1 per 60s, of: item",
                            "distinct: 1 per 60s, of: item, window: fixed"}) {
    SCOPED_TRACE(limit);
    SetUp();
    use_rule(limit);
    at(0s);
    Visit& slow = send("user=ada&item=1");
    expect({{60s, kOk, Outcome::success, "user=ada&item=1"}});
    end(slow, Outcome::undelivered);
    EXPECT_EQ(send("user=ada&item=2").said, limited_for(60s));
  }
}

TEST_P(Scripts, RefundReachesTheQuotasOfAListThatStillHoldTheHit) {
  for (const std::string window : {"sliding", "fixed"}) {
    SCOPED_TRACE(window);
    SetUp();
    use_rule("quota: [1 per 10s, 2 per 1h], window: " + window);
    at(0s);
    Visit& slow = send();
    expect({{10s, kOk}});
    end(slow, Outcome::undelivered);
    expect({{11s, limited_for(9s)}, {20s, kOk}});
  }
}

TEST_P(Scripts, EditedQuotaKeepsWhatIsRemembered) {
  for (const std::string window : {"sliding", "fixed"}) {
    SCOPED_TRACE(window);
    SetUp();
    const auto edit = [&](std::string_view quota) { use_rule(concat("window: ", window, ", quota: ", quota)); };
    edit("3 per 60s");
    expect({{0s, kOk}, {10s, kOk}, {20s, kOk}});
    edit("2 per 60s");
    expect({{21s, limited_for(window == "sliding" ? 49s : 39s)}});
    edit("4 per 60s");
    expect({{22s, kOk}, {23s, limited_for(37s)}});
    edit("5 per 1h");
    expect({{24s, kOk}, {30min, limited_for(30min)}});
    edit("[2 per 1s, 6 per 1h, 7 per 24h]");
    expect({{31min, kOk}, {32min, limited_for(28min)}});
    edit("7 per 24h");
    expect({{2h, kOk}, {3h, limited_for(21h)}});
  }
}

TEST_P(Scripts, SpanThatGrowsKeepsAFullQuotaShut) {
  for (const char* limit : {"quota: 1 per ", "window: fixed, quota: 1 per ", "of: item, distinct: 1 per "}) {
    SCOPED_TRACE(limit);
    SetUp();
    use_rule(concat(limit, "60s"));
    expect({{0s, kOk, Outcome::success, "user=ada&item=1"}});
    use_rule(concat(limit, "1h"));
    expect({{30s, limited_for(1h - 30s), Outcome::success, "user=ada&item=2"}});
  }
}

TEST_P(Scripts, AnotherNameOrWindowTypeStartsAfresh) {
  for (const char* rule : {"a: {quota: 1 per 1h}", "b: {quota: 1 per 1h}", "b: {quota: 1 per 1h, window: fixed}",
                           "b: {quota: 1 per 1h, window: calendar}", "b: {rate: 1 per 1h}"}) {
    use(rule);
    expect({{0s, kOk}, {0s, limited_for(1h)}});
  }
}

TEST_P(Scripts, BanOutlastsTheQuota) {
  for (const char* limit : {"quota: 1 per 10s", "quota: 1 per 10s, window: fixed", "rate: 1 per 10s"}) {
    SCOPED_TRACE(limit);
    SetUp();
    use_rule(concat(limit, ", ban: 60s"));
    expect({{0s, kOk}, {5s, limited_for(60s)}, {30s, limited_for(35s)}, {64'999ms, limited_for(1ms)}});
    EXPECT_EQ(expiry(), 65s);
    expect({{65s, kOk}, {66s, limited_for(60s)}});
  }
}

TEST_P(Scripts, EndOfABanClearsNoCounts) {
  use_rule("quota: 1 per 1h, ban: 60s");
  expect({{0s, kOk}, {1min, limited_for(59min)}});
  EXPECT_EQ(shown(), "{used:1,limit:1,remaining:0,reset_in:3540,banned_for:60}");
  EXPECT_EQ(expiry(), 1h);
  expect({{5min, limited_for(55min)}, {1h, kOk}});
}

TEST_P(Scripts, EachAttemptRestartsSuchABan) {
  use_rule("quota: 1 per 10s, window: fixed, ban: 60s, ban_restarts: true");
  expect({{0s, kOk}, {5s, limited_for(60s)}, {64s, limited_for(60s)}, {123s, limited_for(60s)}, {183s, kOk}});
}

TEST_P(Scripts, RefundLeavesABanInPlace) {
  use_rule("quota: 1 per 1h, ban: 60s");
  Visit& first = send();
  EXPECT_EQ(send().said, limited_for(1h));
  end(first, Outcome::undelivered);
  expect({{10s, limited_for(50s)}, {60s, kOk}});
}

TEST_P(Scripts, SuccessClearsEarlierFailures) {
  use_rule("quota: 3 per 1h, charge: failure, success: {status: 302}, success_clears: true");
  const Outcome failure = Outcome::failure;
  expect({{0s, kOk, failure}, {1s, kOk, failure}, {2s, kOk, Outcome::undelivered}, {3s, kOk}});
  EXPECT_TRUE(record_names().empty());
  expect({{4s, kOk, failure}, {5s, kOk, failure}, {6s, kOk, failure}, {7s, limited_for(1h - 3s)}});
}

TEST_P(Scripts, RateRefillsEvenlyUpToItsBurst) {
  use_rule("rate: 10 per second, burst: 2");
  expect({{0ms, kOk}, {0ms, kOk}, {0ms, limited_for(100ms)}, {99ms, limited_for(1ms)}, {100ms, kOk}});
  EXPECT_EQ(expiry(), 300ms);
  EXPECT_EQ(shown(), "{used:2,limit:2,remaining:0,reset_in:1,banned_for:0}");
  expect({{1h, kOk}, {1h, kOk}, {1h, limited_for(100ms)}});
}

TEST_P(Scripts, RateNeedNotDivideIntoMilliseconds) {
  use_rule("rate: 3 per second");
  expect({{0ms, kOk}, {0ms, kOk}, {0ms, kOk}, {0ms, limited_for(334ms)}, {333ms, limited_for(1ms)}});
  expect({{1s, kOk}, {1s, kOk}, {1s, kOk}, {1s, limited_for(334ms)}});
}

TEST_P(Scripts, DistinctPassesAValueThatItKnows) {
  use_rule("distinct: 2 per 60s, of: item");
  const auto item = [](Duration time, char name, const std::string& want) {
    return Moment{time, want, Outcome::success, std::string("user=ada&item=") + name};
  };
  expect({item(0s, 'a', kOk), item(10s, 'b', kOk), item(20s, 'c', limited_for(40s)), item(30s, 'A', kOk),
          item(60s, 'c', limited_for(10s)), item(70s, 'c', kOk), item(71s, 'b', limited_for(19s))});
  EXPECT_EQ(expiry(), 130s);
  EXPECT_EQ(shown("user=ada&item=x"), "{used:2,limit:2,remaining:0,reset_in:19,banned_for:0}");
}

TEST_P(Scripts, DistinctRefundRemovesAValueOnlyIfNoOtherRequestUsedIt) {
  use_rule("distinct: 1 per day, window: calendar, of: item, charge: success");
  Visit& first = send("user=ada&item=a");
  Visit& second = send("user=ada&item=a");
  end(first, Outcome::failure);
  EXPECT_EQ(send("user=ada&item=b").said, limited_for(24h));
  end(second, Outcome::failure);
  EXPECT_EQ(send("user=ada&item=b").said, kOk);
}

}  // namespace stile::test
