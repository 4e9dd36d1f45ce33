// Two gateways on one Redis: races, waiters and replays.
#include "tests/support/end_to_end.hpp"

namespace e2e {

using Races = EndToEnd;
using Guards = EndToEnd;

TEST_F(Races, NoKindOfLimitLetsMoreThanItsNumberThrough) {
  start_both(R"(
    keys: {n: {param: n}}
    rules:
      sliding: {path: /sliding, key: ip, quota: 7 per hour}
      many: {path: /many, key: ip, quota: 33 per hour, charge: success}
      fixed: {path: /fixed, key: ip, quota: 7 per hour, window: fixed, ban: 1h}
      calendar: {path: /calendar, key: ip, quota: 7 per month, window: calendar}
      rate: {path: /rate, key: ip, rate: 1 per hour, burst: 7}
      distinct: {path: /distinct, key: ip, distinct: 7 per hour, of: n})");
  for (const std::string path : {"/sliding", "/many", "/fixed", "/calendar", "/rate", "/distinct"}) {
    auto replies = race(60, [&](int at) { return request_text("POST", path, "n=" + std::to_string(at)); });
    const int limit = path == "/many" ? 33 : 7;
    EXPECT_EQ(read_statuses(replies), (Statuses{{200, limit}, {429, 60 - limit}})) << path;
  }
  EXPECT_EQ(app.count(), 5 * 7U + 33);
}

TEST_F(Races, ARequestThatOneLimitRefusesUsesUpNoOther) {
  start_both("rules: {wide: {quota: 50 per hour}, narrow: {key: ip, quota: 5 per hour}}");
  auto replies = race(60, request_text("GET", "/"));
  EXPECT_EQ(read_statuses(replies), (Statuses{{200, 5}, {429, 55}}));
  EXPECT_EQ(shown("used", {"wide"}), "5");
}

TEST_F(Races, OneSpellingOfAnEmailWins) {
  start_both("keys: {email: {param: email, as: email}}\nrules: {one: {key: email, once: 1h}}");
  const Words spellings{"ada@example.com", "ADA%40example.com", "+ada@Example.com+"};
  auto replies = race(60, [&](int at) { return request_text("POST", "/", "email=" + spellings[at % 3]); });
  EXPECT_EQ(read_statuses(replies), (Statuses{{200, 1}, {409, 59}}));
  EXPECT_EQ(app.count(), 1U);
}

TEST_F(Races, OnlySoManyAreInFlightAndEveryWaiterGetsItsTurn) {
  start_both("rules: {three: {concurrent: 3, wait: 1m}}");
  auto replies = race(30, request_text("GET", "/", "", {"X-Hold: 1"}));
  ASSERT_TRUE(app.eventually_has(3));
  sleep_for(300ms);
  EXPECT_EQ(app.count(), 3U);
  app.release();
  EXPECT_EQ(read_statuses(replies), (Statuses{{200, 30}}));
  EXPECT_EQ(shown("used", {"three"}), "0");
}

TEST_F(Races, RacingSendsShareOneCodeWhichWorksOnceAndGuessesAreBounded) {
  start_both(R"(
    keys: {user: {param: user}}
    rules:
      sends: {path: /send, key: user, quota: 50 per hour}
      send: {path: /send, key: user, send_code: {deliver: app, tries: 5}}
      check: {path: /check, key: user, check_code: {from: send, param: code}})");
  auto sends = race(10, request_text("POST", "/send", "user=ada"));
  EXPECT_EQ(read_statuses(sends), (Statuses{{200, 10}}));
  const std::string code = app.last().header("Stile-Code");
  for (const Message& request : app.requests()) EXPECT_EQ(request.header("Stile-Code"), code);

  auto checks = race(20, request_text("POST", "/check", "user=ada&code=" + code));
  EXPECT_EQ(read_statuses(checks)[200], 1);

  gateway.post("/send", "user=bob");
  auto guesses = race(40, request_text("POST", "/check", "user=bob&code=1234567"));
  EXPECT_EQ(read_statuses(guesses), (Statuses{{403, 5}, {429, 35}}));
}

TEST_F(Races, AnOutcomeIsOnRecordBeforeItsClientHasTheReply) {
  start_both("rules: {one: {key: ip, once: 1h, success: {contains: welcome}}, lock: {concurrent: 1}}");
  for (int turn = 0; turn < 40; ++turn) ASSERT_EQ((turn % 2 == 0 ? gateway : other).post("/").status, 200) << turn;
}

TEST_F(Guards, AWaiterLeavesWithItsClientAndPaysNothing) {
  gateway.start("rules: {all: {quota: 9 per hour}, lock: {concurrent: 1, wait: 1m}}");
  Connection holder = gateway.begin(request_text("GET", "/", "", {"X-Hold: 1"}));
  ASSERT_TRUE(app.eventually_has(1));
  Connection waiter = gateway.begin(request_text("GET", "/"));
  ASSERT_TRUE(eventually([&] { return shown("used", {"all"}) == "2"; }));
  waiter.close();
  EXPECT_TRUE(eventually([&] { return shown("used", {"all"}) == "1"; }));
  app.release();
  EXPECT_EQ(read_message(holder).status, 200);
  gateway.stop();
  EXPECT_EQ(app.count(), 1U);
}

TEST_F(Guards, WaitersBeyondTheCapAreRefusedAtOnceAndOtherKeysStillPass) {
  constexpr int kMostForOneKey = 1024;
  allow_many_connections();
  gateway.start("workers: 1\nkeys: {n: {param: n}}\nrules: {lock: {key: n, concurrent: 1, wait: 5m}}");
  const Connection holder = gateway.begin(request_text("GET", "/?n=1", "", {"X-Hold: 1"}));
  ASSERT_TRUE(app.eventually_has(1));
  std::vector<Connection> waiters;
  waiters.reserve(2UL * kMostForOneKey);
  while (waiters.size() < 2UL * kMostForOneKey) waiters.push_back(gateway.begin(request_text("GET", "/?n=1")));
  EXPECT_TRUE(eventually([&] { return gateway.verdicts("lock", "refused") > 0; }));
  EXPECT_LE(gateway.verdicts("lock", "refused"), kMostForOneKey);
  EXPECT_EQ(gateway.get("/?n=2").status, 200);
  waiters.clear();
  app.release();
}

TEST_F(Guards, TheOutcomeIsRecordedThoughTheClientHasLeft) {
  gateway.start("keys: {n: {param: n}}\nrules: {one: {key: n, once: forever, success: {contains: welcome}}}");
  app.follow([&](Connection& peer, Message& request) {
    app.receive(peer, request);
    app.hold();
    peer.send(reply_text(200, std::string(500'000, ' ') + (request.body == "n=good" ? "welcome" : "sorry")));
  });
  for (const char* body : {"n=good", "n=bad"}) gateway.begin(request_text("POST", "/", body)).close();
  ASSERT_TRUE(app.eventually_has(2));
  app.release();
  gateway.stop();
  EXPECT_EQ(shown("state", {"one", "good"}), "done");
  EXPECT_EQ(shown("state", {"one", "bad"}), "free");
}

TEST_F(Guards, TheGuardTimeoutEndsARequestThatHasNoReplyYet) {
  gateway.start("timeouts: {guard: 1s, redis: 20s}\nrules: {lock: {concurrent: 1}, one: {key: ip, once: 1h}}");
  EXPECT_EQ(gateway.post("/", "", {"X-Hold: 1"}).status, 504);
  EXPECT_TRUE(eventually([&] { return shown("used", {"lock"}) == "0"; }));
  EXPECT_EQ(shown("state", {"one", "127.0.0.1"}), "pending");
}

TEST_F(Guards, TheGuardTimeoutFreesTheLockOfAReplyThatStreamsOn) {
  gateway.start("timeouts: {guard: 1s, redis: 20s}\nrules: {lock: {concurrent: 1}}");
  app.follow([&](Connection& peer, Message&) {
    peer.send(reply_text(200, "first", {"Content-Length: 9"}));
    app.hold();
    peer.send("last");
  });
  Connection client = gateway.begin(request_text("GET", "/"));
  Message reply = read_head(client);
  EXPECT_TRUE(eventually([&] { return shown("used", {"lock"}) == "0"; }));
  app.release();
  read_body(client, reply);
  EXPECT_EQ(reply.body, "firstlast");
}

TEST_F(Guards, AChunkedReplyIsReplayedWholeWithItsCookies) {
  start_both("keys: {me: {cookie: me}}\nrules: {one: {key: [me, request], once: 1h, wait: 1m, replay_to: me}}");
  const std::string body = noise(300'000);
  app.answer_with(
      reply_text(201, chunk(body) + chunk(""), {"Set-Cookie: a=1", "Set-Cookie: b=2", "Transfer-Encoding: chunked"}));
  int replayed = 0;
  for (Connection& client : race(10, request_text("POST", "/", "item=7", {"Cookie: me=ada"}))) {
    const Message reply = read_message(client);
    EXPECT_EQ(reply.status, 201);
    EXPECT_THAT(reply.head, HasSubstr("Set-Cookie: a=1\r\nSet-Cookie: b=2\r\n"));
    EXPECT_TRUE(reply.body == body);
    replayed += reply.has("Idempotent-Replayed") ? 1 : 0;
  }
  EXPECT_EQ(replayed, 9);
  EXPECT_EQ(app.count(), 1U);
}

TEST_F(Guards, AReplyThatIsTooLargeOrCutOffIsNeitherReplayedNorAskedForAgain) {
  gateway.start("keys: {me: {cookie: me}}\nrules: {one: {key: me, once: 1h, replay_to: me}}");
  app.follow([&](Connection& peer, Message& request) {
    app.receive(peer, request);
    peer.send(
        reply_text(200, noise(request.header("Cookie") == "me=large" ? 2'000'000 : 10), {"Content-Length: 2000000"}));
    peer.close();
  });
  for (const std::string caller : {"large", "cut"}) {
    EXPECT_EQ(gateway.post("/", "", {"Cookie: me=" + caller}).is_whole, caller == "large");
    EXPECT_EQ(gateway.post("/", "", {"Cookie: me=" + caller}).status, 409) << caller;
  }
  EXPECT_EQ(app.count(), 2U);
}

}  // namespace e2e
