#include "tests/scripts/fixture.hpp"

namespace stile::test {

const std::string kConflict = refused(409);
const std::string kWrongCode = refused(403);

TEST_P(Scripts, OnceKeepsASuccessForItsPeriodFromThenOn) {
  use_rule("once: 60s");
  Visit& first = send();
  EXPECT_EQ(shown(), "{state:pending}");
  expect({{5s, kConflict}});
  end(first, Outcome::success);
  EXPECT_EQ(shown(), "{state:done,free_in:60}");
  EXPECT_EQ(expiry(), 65s);
  expect({{64'999ms, kConflict}, {65s, kOk}});
}

TEST_P(Scripts, OnceIsFreedByAFailureAndHeldByAnUnknownOutcome) {
  use_rule("once: forever, success: {status: 201}");
  expect({{0s, kOk, Outcome::failure}, {0s, kOk, Outcome::undelivered}});
  EXPECT_EQ(shown(), "{state:free}");
  expect({{0s, kOk, Outcome::unknown}, {10min - 1ms, kConflict}, {10min, kOk}, {day(12, 31), kConflict}});
  EXPECT_EQ(shown(), "{state:done}");
}

TEST_P(Scripts, OnceMayHoldAnUnknownOutcomeForNoTime) {
  use_rule("once: 1h, hold_unknown: 0s");
  expect({{0s, kOk, Outcome::unknown}, {0s, kOk}, {0s, kConflict}});
}

TEST_P(Scripts, OnceOfADeadGatewayBecomesUnknownWhenItsLeaseEnds) {
  use_rule("once: 1h, hold_unknown: 60s, wait: 5s");
  const Visit& first = send();
  at(8s);
  renew(first);
  expect({{17'999ms, "wait"}, {18s, kConflict}, {77'999ms, kConflict}, {78s, kOk}});
}

TEST_P(Scripts, OnceIsFreedOnlyByItsHolder) {
  use_rule("once: 1h, hold_unknown: 1s");
  Visit& lapsed = send();
  at(11s);
  EXPECT_EQ(send().said, kOk);
  renew(lapsed);
  end(lapsed, Outcome::failure);
  expect({{12s, kConflict}});
}

TEST_P(Scripts, OnceRecordsASuccessWhoseClaimWasLost) {
  use_rule("once: 1h");
  Visit& first = send();
  redis({"FLUSHALL"});
  end(first, Outcome::success);
  renew(first);
  EXPECT_EQ(shown(), "{state:done,free_in:3600}");
}

TEST_P(Scripts, OnceCanBeMarkedAndForgotten) {
  use_rule("once: forever, success: {status: 201}");
  const Visit& key = plan({"/?user=ada"});
  EXPECT_EQ(act(Action::mark, key).number(0), 0);
  expect({{1h, kConflict}});
  EXPECT_EQ(act(Action::forget, key).number(0), 1);
  expect({{1h, kOk}});
}

TEST_P(Scripts, OnceReplaysToItsCallerUpTo100TimesAndCountsNoneOfThem) {
  use("q: {quota: 3 per 1h}, r: {key: user, once: 1m, replay_to: session}");
  const Sent order{"/?user=ada", "Session: one\n"};
  Visit& first = send(order);
  EXPECT_EQ(send(order).said, kConflict);
  const std::array headers{Header{"Set-Cookie", "a=b"}};
  AppReply reply(201, headers);
  reply.end("made");
  run({first.trial.settle_by(reply)});

  EXPECT_EQ(send(Sent{"/?user=ada&more=1", "Session: one\n"}).said, refused(422));
  EXPECT_EQ(send(Sent{"/?user=ada", "Session: two\n"}).said, kConflict);
  for (int repeat = 0; repeat < 100; ++repeat) {
    const Visit& again = send(order);
    ASSERT_EQ(again.said, "replay") << repeat;
    const Reply replayed = Reply::from_stored(again.op().answer.text);
    ASSERT_EQ(concat(Decimal(replayed.status), replayed.headers, replayed.body), "201Set-Cookie: a=b\r\nmade");
  }
  EXPECT_EQ(send(order).said, kConflict);
  EXPECT_EQ(send(order).said, limited_for(1h));
}

TEST_P(Scripts, OnceRefusesARepeatWhoseReplyWasNotKept) {
  use_rule("once: 1m, replay_to: session");
  const Sent order{"/?user=ada", "Session: one\n"};
  AppReply too_large(200, {});
  too_large.end(std::nullopt);
  run({send(order).trial.settle_by(too_large)});
  EXPECT_EQ(send(order).said, kConflict);
}

TEST_P(Scripts, LockIsRenewedAndReleasedOnlyByItsHolder) {
  use_rule("concurrent: 1, lease: 2s");
  Visit& first = send();
  at(1500ms);
  renew(first);
  EXPECT_EQ(expiry(), 3500ms);
  expect({{3499ms, kConflict}});
  at(3500ms);
  Visit& second = send();
  EXPECT_EQ(second.said, kOk);
  renew(first);
  end(first, Outcome::success);
  EXPECT_EQ(shown(), "{used:1,limit:1,remaining:0}");
  end(second, Outcome::unknown);
  EXPECT_TRUE(record_names().empty());
}

TEST_P(Scripts, LapsedLockIsTakenUpAgainIfItIsStillFree) {
  use_rule("concurrent: 1, lease: 2s");
  Visit& holder = send();
  at(5s);
  renew(holder);
  expect({{6s, kConflict}});
}

TEST_P(Scripts, RefundedUseOfADistinctValueDoesNotProlongIt) {
  use_rule("distinct: 2 per 10s, of: item, charge: success");
  end(send("user=ada&item=1"), Outcome::success);
  at(5s);
  end(send("user=ada&item=2"), Outcome::success);
  at(9s);
  end(send("user=ada&item=1"), Outcome::failure);
  at(10s);
  EXPECT_EQ(send("user=ada&item=3").said, kOk);
  EXPECT_NE(send("user=ada&item=4").said, kOk);
}

TEST_P(Scripts, WaiterIsChargedOnceAndHoldsNoGuard) {
  use("q: {quota: 3 per 1h, charge: success}, o: {key: item, once: 1h}, l: {key: user, concurrent: 1, wait: 5s}");
  Visit& holder = send("user=ada&item=1");
  Visit& waiter = send("user=ada&item=2");
  EXPECT_EQ(waiter.said, "wait");
  EXPECT_EQ(retry(waiter, 1s), "wait");
  Visit& other = send("user=bob&item=2");
  EXPECT_EQ(other.quota_headers(), "3 0 3600");
  end(other, Outcome::failure);
  end(holder, Outcome::success);
  EXPECT_EQ(retry(waiter, 2s), kOk);

  Visit& impatient = send("user=ada&item=3");
  EXPECT_EQ(retry(impatient, 5s), kConflict);
  expect({{0s, kOk, Outcome::success, "user=eve&item=3"}, {0s, limited_for(1h), Outcome::success, "user=joe&item=4"}});
}

class Codes : public Scripts {
 protected:
  void SetUp() override {
    Scripts::SetUp();
    use("q: {path: /send, key: user, quota: 1000 per 1s},"
        "s: {path: /send, key: user, send_code: {deliver: app, valid: 60s, tries: 3}},"
        "c: {path: /check, key: user, check_code: {from: s, param: code}}");
  }

  Visit& begin_send() { return send(Sent{"/send?user=ada"}); }
  Visit& begin_check(const std::string& code) { return send(Sent{"/check?user=ada&code=" + code}); }

  /// The code that went out, or the refusal.
  std::string sent_at(Duration time, Outcome outcome = Outcome::success) {
    at(time);
    Visit& visit = begin_send();
    end(visit, outcome);
    return visit.said == kOk ? visit.tells_app("Stile-Code") : visit.said;
  }

  std::string checked_at(Duration time, const std::string& code, Outcome outcome = Outcome::success) {
    at(time);
    Visit& visit = begin_check(code);
    end(visit, outcome);
    return visit.said;
  }
};

INSTANTIATE_TEST_SUITE_P(Lua, Codes, testing::Values(Way::one_call, Way::step_by_step));

TEST_P(Codes, WorksOnceForItsKeyWhileItIsValid) {
  const std::string code = sent_at(0s);
  EXPECT_TRUE(code.size() == 6 && is_digits(code)) << code;
  EXPECT_EQ(send(Sent{"/check?user=bob&code=" + code}).said, kWrongCode);
  EXPECT_EQ(checked_at(59'999ms, code), kOk);
  EXPECT_EQ(checked_at(59'999ms, code), kWrongCode);
  const std::string next = sent_at(100s);
  EXPECT_EQ(checked_at(160s, next), kWrongCode);
}

TEST_P(Codes, IsHeldWhileTheAppWorksAndComesBackAfterAFailure) {
  const std::string code = sent_at(0s);
  Visit& first = begin_check(code);
  EXPECT_EQ(first.tells_app("Stile-Verified"), "ada");
  EXPECT_EQ(checked_at(9s, code), kConflict);
  renew(first);
  EXPECT_EQ(checked_at(18s, code), kConflict);
  end(first, Outcome::failure);
  EXPECT_EQ(checked_at(19s, code, Outcome::undelivered), kOk);
  EXPECT_EQ(checked_at(20s, code, Outcome::unknown), kOk);
  EXPECT_EQ(checked_at(21s, code), kWrongCode);
}

TEST_P(Codes, IsSpentIfItsHolderIsNotHeardOfAgain) {
  const std::string code = sent_at(0s);
  begin_check(code);
  EXPECT_EQ(checked_at(10s, code), kWrongCode);
}

TEST_P(Codes, IsResentUntilItIsThreeTimesValidOld) {
  const std::string code = sent_at(0s);
  for (const Duration time : {59s, 118s, 177s}) EXPECT_EQ(sent_at(time), code);
  const std::string next = sent_at(180s);
  EXPECT_NE(next, code);
  EXPECT_EQ(checked_at(181s, code), kWrongCode);
  EXPECT_EQ(checked_at(181s, next), kOk);
}

TEST_P(Codes, IsNeitherMadeNorExtendedByAFailedSend) {
  for (const Outcome outcome : {Outcome::failure, Outcome::undelivered}) {
    EXPECT_EQ(checked_at(0s, sent_at(0s, outcome)), kWrongCode);
  }
  const std::string code = sent_at(0s, Outcome::unknown);
  EXPECT_EQ(sent_at(50s, Outcome::failure), code);
  EXPECT_EQ(checked_at(59s, code, Outcome::failure), kOk);
  EXPECT_EQ(checked_at(60s, code), kWrongCode);
}

TEST_P(Codes, IsSharedBySendsThatOverlap) {
  Visit& first = begin_send();
  Visit& second = begin_send();
  const std::string code = first.tells_app("Stile-Code");
  EXPECT_EQ(second.tells_app("Stile-Code"), code);
  end(first, Outcome::failure);
  end(second, Outcome::success);
  EXPECT_EQ(checked_at(1s, code), kOk);
}

TEST_P(Codes, IsNotBroughtBackByASlowResend) {
  const std::string code = sent_at(0s);
  Visit& resend = begin_send();
  EXPECT_EQ(checked_at(1s, code), kOk);
  end(resend, Outcome::success);
  EXPECT_EQ(checked_at(2s, code), kWrongCode);
}

TEST_P(Codes, WrongGuessesAddUpAcrossCodesForTenMinutes) {
  sent_at(0s);
  EXPECT_EQ(checked_at(10s, "x"), kWrongCode);
  EXPECT_EQ(checked_at(11s, ""), kWrongCode);
  EXPECT_EQ(checked_at(100s, "x"), kWrongCode) << "there is no valid code to guess at";
  const std::string code = sent_at(580s);
  EXPECT_EQ(checked_at(581s, "x"), kWrongCode);
  EXPECT_EQ(checked_at(582s, "x"), kWrongCode);
  EXPECT_EQ(checked_at(583s, code), limited_for(27s));
  EXPECT_EQ(sent_at(609s), limited_for(1s));
  EXPECT_EQ(checked_at(610s, code), kWrongCode);
  EXPECT_EQ(checked_at(610s, sent_at(610s)), kOk);
}

TEST_P(Codes, RightGuessClearsTheWrongOnes) {
  for (int round = 0; round < 3; ++round) {
    const std::string code = sent_at(0s);
    checked_at(0s, "x");
    checked_at(0s, "y");
    EXPECT_EQ(checked_at(0s, code), kOk);
  }
}

// NOLINTNEXTLINE(readability-function-cognitive-complexity): the model reads best in one piece
TEST_P(Codes, MatchAPlainModel) {
  std::string code;
  Duration born{};
  Duration valid_until{};
  Duration wrong_until{};
  int wrong = 0;
  std::string last_sent = "none";
  for (int step = 0; step < 1000; ++step) {
    const Duration time = now() + chance_.one_of<Duration>({0s, 1s, 10s, 10s, 30s, 60s});
    const Outcome outcome = chance_.one_of({Outcome::success, Outcome::failure, Outcome::unknown});
    if (valid_until <= time) code.clear();
    if (wrong_until <= time) wrong = 0;
    const bool sends = chance_.below(2) == 0;
    const std::string guess = chance_.below(3) == 0 ? last_sent : "x";
    const std::string said = sends ? sent_at(time, outcome) : checked_at(time, guess, outcome);
    SCOPED_TRACE(step);
    if (wrong == 3) {
      ASSERT_EQ(said, limited_for(wrong_until - time));
    } else if (sends) {
      ASSERT_EQ(said == code, !code.empty() && time < born + 180s);
      last_sent = said;
      if (outcome == Outcome::failure) continue;
      if (std::exchange(code, said) != said) born = time;
      valid_until = time + 60s;
    } else {
      ASSERT_EQ(said, guess == code ? kOk : kWrongCode);
      if (code.empty()) continue;
      wrong = guess == code ? 0 : wrong + 1;
      if (wrong == 1) wrong_until = time + 10min;
      if (wrong == 3 || (guess == code && outcome != Outcome::failure)) code.clear();
    }
  }
}

}  // namespace stile::test
