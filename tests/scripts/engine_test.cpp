#include "rules/refusal_memory.hpp"
#include "tests/scripts/fixture.hpp"

namespace stile::test {

TEST_P(Scripts, LimitThatRefusesUsesUpNoOther) {
  use("all: {quota: 3 per 1h}, each: {key: user, quota: 1 per 60s}, pace: {rate: 3 per 24h}");
  expect({{0s, kOk},
          {0s, limited_for(60s)},
          {0s, limited_for(60s)},
          {0s, kOk, Outcome::success, "user=bob"},
          {0s, kOk, Outcome::success, "user=eve"}});
  const Visit& over_all = send();
  EXPECT_EQ(over_all.said, limited_for(8h)) << "when every limit admits again";
  EXPECT_EQ(over_all.verdict.by->rule->name, "all");
}

TEST_P(Scripts, GuardThatRefusesIsAFailureForTheLimitsAndFreesOtherGuards) {
  use("tries: {quota: 4 per 1h}, wins: {quota: 2 per 24h, charge: success},"
      "i: {key: item, once: 1h}, u: {key: user, once: 1h}");
  expect({{0s, kOk, Outcome::success, "user=ada&item=1"},
          {0s, refused(409), Outcome::success, "user=ada&item=2"},
          {0s, kOk, Outcome::failure, "user=bob&item=2"},
          {0s, refused(409), Outcome::success, "user=bob&item=1"},
          {0s, limited_for(1h), Outcome::success, "user=bob&item=3"},
          {1h, kOk, Outcome::success, "user=bob&item=3"}});
}

TEST_P(Scripts, RequestsOfABatchSeeEachOther) {
  use("all: {quota: 150 per 1h}, each: {key: user, quota: 2 per 1h, window: fixed}");
  std::vector<Visit*> visits;
  std::vector<std::span<Op* const>> batch;
  for (int number = 0; number < 300; ++number) {
    visits.push_back(&plan({concat("/?user=", Decimal(number / 3))}));
    batch.push_back(visits.back()->trial.next_ops());
  }
  run(batch);
  for (int number = 0; number < 300; ++number) {
    Trial& trial = visits[number]->trial;
    EXPECT_TRUE(trial.next_ops().empty());
    EXPECT_EQ(trial.verdict(0ms).type == Verdict::Type::admit, number % 3 < 2 && number < 225) << number;
  }
  EXPECT_EQ(record_names().size(), 76U);
}

TEST_P(Scripts, DamagedRecordFailsOnlyItsOwnRequest) {
  for (const char* rule : {"quota: 2 per 1h", "quota: 2 per 1h, window: fixed", "rate: 2 per 1h", "once: 1h",
                           "concurrent: 2", "distinct: 2 per 1h, of: item"}) {
    SCOPED_TRACE(rule);
    SetUp();
    use_rule(rule);
    const std::array visits{&plan({"/?user=ada&item=1"}), &plan({"/?user=bob&item=1"}), &plan({"/?user=eve&item=1"})};
    redis({"SET", visits[1]->op().record, "bad", "EX", "1000"});
    run({visits[0]->trial.next_ops(), visits[1]->trial.next_ops(), visits[2]->trial.next_ops()});
    EXPECT_TRUE(visits[0]->op().answer.is_taken);
    EXPECT_EQ(visits[1]->op().answer.result, Answer::Result::failed);
    EXPECT_TRUE(visits[2]->op().answer.is_taken);
    act(Action::forget, *visits[1]);
    EXPECT_EQ(send("user=bob&item=1").said, kOk);
  }
}

TEST_P(Scripts, KeyOfAnotherTypeIsOverwritten) {
  use_rule("quota: 1 per 1h");
  redis({"RPUSH", plan({"/?user=ada"}).trial.next_ops()[0]->record, "foreign"});
  EXPECT_EQ(send("user=ada").said, kOk);
  EXPECT_NE(send("user=ada").said, kOk);
}

TEST_P(Scripts, RateRecordWithoutANumberFailsOnlyItsOwnRequest) {
  use_rule("rate: 2 per 1h");
  const std::array visits{&plan({"/?user=ada"}), &plan({"/?user=bob"})};
  redis({"SET", visits[0]->op().record, "\x01" + std::string(19, '\xff'), "EX", "1000"});
  run({visits[0]->trial.next_ops(), visits[1]->trial.next_ops()});
  EXPECT_EQ(visits[0]->op().answer.result, Answer::Result::failed);
  EXPECT_TRUE(visits[1]->op().answer.is_taken);
}

TEST_P(Scripts, RecordThatABatchEndsAndBeginsAgainGetsItsNewExpiry) {
  use_rule("quota: 1 per 1h, window: fixed");
  expect({{0s, kOk}});
  at(10min);
  Visit& next = plan({"/?user=ada"});
  Op forget{next.op().rule, Action::forget, next.op().record, {}, {}};
  const std::array forgetting{&forget};
  run({forgetting, next.trial.next_ops()});
  EXPECT_TRUE(next.op().answer.is_taken);
  EXPECT_EQ(expiry(), 70min);
}

TEST_P(Scripts, CallPastItsDeadlineDoesNothing) {
  use_rule("quota: 1 per 1h");
  deadline_ = kOrigin + 1s;
  expect({{1001ms, refused(503)}});
  EXPECT_TRUE(record_names().empty());
  expect({{1s, kOk}});
}

TEST_P(Scripts, PeekAnswersAndWritesNothing) {
  use_rule("quota: 1 per 1h, ban: 24h");
  const Visit& key = plan({"/?user=ada"});
  EXPECT_EQ(act(Action::peek, key).result, Answer::Result::pass);
  expect({{0s, kOk}});
  EXPECT_EQ(act(Action::peek, key).result, Answer::Result::refuse);
  expect({{1h, kOk}});
}

TEST_P(Scripts, ShadowRuleCountsButNeitherRefusesNorBans) {
  use("shadow: {quota: 1 per 10s, ban: 1h, mode: shadow}, real: {quota: 3 per 1h}");
  const std::pair<Duration, Tally> timeline[] = {
      {0s, Tally::allowed}, {1s, Tally::shadow_refused}, {10s, Tally::allowed}};
  for (const auto& [time, tally] : timeline) {
    at(time);
    const Visit& visit = send();
    EXPECT_EQ(visit.said, kOk);
    EXPECT_EQ(visit.plan.checks()[0]->tally, tally);
    EXPECT_TRUE(visit.quota_headers().starts_with("3 "));
  }
  expect({{20s, limited_for(1h - 20s)}});
}

TEST_P(Scripts, FullRedisAdmitsNothingButStillSettles) {
  use("q: {quota: 2 per 1h}, o: {key: user, once: 1h}, l: {key: user, concurrent: 1}");
  Visit& first = send();
  redis({"CONFIG", "SET", "maxmemory", "1"});
  EXPECT_EQ(send("user=bob").said, refused(503));
  end(first, Outcome::undelivered);
  EXPECT_TRUE(record_names().empty());
  use_rule("quota: 1 per 1h, if_store_down: allow");
  expect({{0s, kOk}, {0s, kOk}});
}

TEST_P(Scripts, RefusalIsRememberedForASecondAndNeverPastItsRetryTime) {
  const RefusalMemory::Time start(1h);
  const auto recalled = [&](const std::string& rule, Duration refused_at, Duration later, const char* user = "ada") {
    SetUp();
    use_rule(rule);
    expect({{0s, kOk}});
    at(refused_at);
    RefusalMemory memory;
    memory.remember(send().plan.checks(), start);
    Visit& visit = plan({concat("/?user=", user)});
    memory.recall(visit.plan.checks(), start + later);
    return visit.trial.next_ops().empty() ? refused(429, visit.trial.verdict(0ms).retry_after) : "asks Redis";
  };
  EXPECT_EQ(recalled("quota: 1 per 10s", 1s, 999ms), limited_for(8001ms));
  EXPECT_EQ(recalled("rate: 1 per 10s", 1s, 0ms), limited_for(9s));
  EXPECT_EQ(recalled("quota: 1 per 10s", 1s, 1s), "asks Redis");
  EXPECT_EQ(recalled("quota: 1 per 10s", 9900ms, 100ms), "asks Redis");
  EXPECT_EQ(recalled("quota: 1 per 10s", 1s, 0ms, "bob"), "asks Redis");
  EXPECT_EQ(recalled("quota: 1 per 10s, charge: success", 1s, 0ms), "asks Redis");
  EXPECT_EQ(recalled("quota: 1 per 10s, ban: 1m, ban_restarts: true", 1s, 0ms), "asks Redis");
}

/// Records outlive the program that wrote them. Whoever changes these bytes must change the tag in the name.
TEST_P(Scripts, StoredFormatsStayAsTheyAre) {
  const auto stored = [&](const std::string& rules, int requests, std::optional<Outcome> outcome = {}) {
    SetUp();
    chance_ = {};
    use(rules);
    for (int request = 0; request < requests; ++request) {
      at(request * 1s);
      Visit& visit = send(Sent{"/?user=Ada:1&item=7", "Session: one\n"});
      if (outcome) end(visit, *outcome);
    }
    std::string text = record_names().back() + " ";
    const std::string record = redis({"GET", record_names().back()})[0];
    for (const unsigned char byte : record) append(text, byte < 16 ? "0" : "", Decimal(byte, 16));
    return text;
  };
  const std::string t0 = "03bb2cc3d800";
  const std::string t1 = "03bb2cc3dbe8";
  const std::string t10 = "03bb2cc3ff10";
  const std::string t60 = "03bb2cc4c260";
  const std::string never = "000000000000";
  const std::string token = "746f6b656e31303030303031";
  const std::string one = "00000001";
  const std::string two = "00000002";
  const std::string minute = "2afa";
  EXPECT_EQ(stored("r: {key: [user, ip], quota: 2 per 60s}", 2),
            concat("stile:r:s1:ada%3A1:203.0.113.7 ", minute, "0002", two, t0, one, t1, one));
  EXPECT_EQ(stored("r: {quota: [9 per 1h, 2 per 60s], window: fixed}", 2),
            concat("stile:r:f1: ", minute, t0, two, "3af8", t0, two));
  EXPECT_EQ(stored("r: {key: session, quota: 1 per 60s, window: calendar, ban: 59s}", 2),
            concat("stile:r:c1:#jCoxtzbdxrcPAv11hOHR1g ", "ff", t60, minute, t0, one));
  EXPECT_EQ(stored("r: {rate: 2 per 60s}", 1), concat("stile:r:r1: ", t0, "3ff0000000000000", t0));
  EXPECT_EQ(stored("r: {distinct: 2 per 60s, of: item}", 2),
            concat("stile:r:ds1: ", t0, "905c3b9e2caced29ae27768b", t0, t1, two));
  EXPECT_EQ(stored("r: {concurrent: 1}", 1), concat("stile:r:l1: ", token, t10));
  EXPECT_EQ(stored("r: {key: item, once: 50s}", 1), concat("stile:r:o1:7 50", t60, t10, token));
  EXPECT_EQ(stored("r: {key: item, once: 60s}", 1, Outcome::success), concat("stile:r:o1:7 44", t60, "00"));
  EXPECT_EQ(stored("r: {key: item, once: forever, success: {status: 200}}", 1, Outcome::success), "stile:r:o1:7 31");
  EXPECT_EQ(
      stored("r: {key: item, once: 60s, replay_to: session}", 1, Outcome::success),
      concat("stile:r:o1:7 44", t60, "00", "8c2a31b736ddc6b70f02fd7584e1d1d6", "382dd2945f9343f73f5e9b986b7e2d95"));
  EXPECT_EQ(stored("q: {key: item, quota: 1 per 1s}, r: {key: item, send_code: {deliver: app, valid: 60s}}", 1,
                   Outcome::success),
            concat("stile:r:k1:7 06", "353934383333", t0, t60, "00", never, "0000", never, "0000", never));
}

}  // namespace stile::test
