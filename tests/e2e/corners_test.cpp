// Requests that could slip past a rule, or harm those beside them.
#include "tests/support/end_to_end.hpp"
#include "tests/support/gzip.hpp"

namespace e2e {

using Corners = EndToEnd;

TEST_F(Corners, TheHostCanBeAKey) {
  gateway.start("keys: {site: {header: Host}}\nrules: {each: {key: site, quota: 1 per hour}}");
  EXPECT_EQ(gateway.get("/", {"Host: a.test"}).status, 200);
  EXPECT_EQ(gateway.get("/", {"Host: A.test.:8080"}).status, 429);
  EXPECT_EQ(gateway.get("/", {"Host: b.test"}).status, 200);
}

TEST_F(Corners, APreflightCarriesNoKeyAndOneWithAnOverrideIsCounted) {
  gateway.start("keys: {api: {header: X-Api-Key}}\nrules: {each: {key: api, quota: 1 per hour}}");
  Words headers{"Origin: http://web.test", "Access-Control-Request-Method: POST", "X-Api-Key: k"};
  EXPECT_EQ(gateway.send(request_text("OPTIONS", "/", "", headers)).status, 200);
  EXPECT_FALSE(app.last().has("X-Api-Key"));
  EXPECT_TRUE(app.last().has("Origin"));
  headers.emplace_back("X-HTTP-Method-Override: POST");
  EXPECT_EQ(gateway.send(request_text("OPTIONS", "/", "", headers)).status, 200);
  EXPECT_EQ(gateway.send(request_text("OPTIONS", "/", "", headers)).status, 429);
}

TEST_F(Corners, HeadersThatCgiReadsAsOursNeverReachTheApp) {
  gateway.start("trusted_proxies: 127.0.0.0/8");
  EXPECT_EQ(gateway.get("/", {"Stile.Verified: forged", "X.Forwarded.For: forged"}).status, 200);
  EXPECT_THAT(app.last().head, Not(HasSubstr("forged")));
}

TEST_F(Corners, AValueOver64KiBIsInvalid) {
  gateway.start("keys: {v: {param: v}}\nrules: {each: {key: v, quota: 9 per hour}}");
  EXPECT_EQ(gateway.post("/", "v=" + std::string(65536, 'a')).status, 200);
  EXPECT_THAT(gateway.post("/", "v=" + std::string(65537, 'a')).body, HasSubstr("over 64 KiB"));
}

TEST_F(Corners, ALockOutlastsItsClientWhileTheAppStillWrites) {
  app.follow([&](Connection& connection, Message& request) {
    connection.send("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n");
    for (int step = 0; step < 10; ++step, sleep_for(20ms)) connection.send(chunk("working"));
    app.receive(connection, request);
    app.hold();
    connection.send(chunk(""));
  });
  gateway.start("rules: {job: {concurrent: 1}}");
  gateway.begin(request_text("POST", "/")).close();
  ASSERT_TRUE(app.eventually_has(1));
  EXPECT_EQ(shown("used", {"job"}), "1");
  app.release();
  EXPECT_TRUE(eventually([&] { return shown("used", {"job"}) == "0"; }));
}

TEST_F(Corners, ACodeThatNeverWentOutIsNotValid) {
  gateway.start(R"(
    rules:
      sends: {key: ip, quota: 9 per hour}
      send: {key: ip, send_code: {deliver: console}})");
  EXPECT_EQ(gateway.post("/", "", {"X-Status: 500"}).status, 500);
  EXPECT_EQ(shown("valid_for", {"send", "127.0.0.1"}), "0");
}

TEST_F(Corners, NothingIsUsedAfterASuccessThatClears) {
  gateway.start("rules: {login: {quota: 4 per hour, charge: failure, failure: {status: 401}, success_clears: true}}");
  EXPECT_EQ(gateway.get("/", {"X-Status: 401"}).header("RateLimit-Remaining"), "3");
  EXPECT_EQ(gateway.get("/").header("RateLimit-Remaining"), "4");
}

TEST_F(Corners, AReplayIsNoRefusalAndHasOneSetOfQuotaHeaders) {
  gateway.start(
      "keys: {me: {cookie: me}}\nrules: {all: {quota: 50 per hour}, one: {key: me, once: 1h, replay_to: me}}");
  app.answer_with(reply_text(200, "ok", {"RateLimit-Limit: 999"}));
  gateway.post("/", "", {"Cookie: me=1"});
  const Message replay = gateway.post("/", "", {"Cookie: me=1"});
  EXPECT_THAT(replay.head,
              AllOf(HasSubstr("Idempotent-Replayed"), HasSubstr("RateLimit-Limit: 50\r"), Not(HasSubstr(": 999"))));
  EXPECT_TRUE(eventually([&] { return gateway.verdicts("one", "allowed") == 2; }));
  EXPECT_EQ(gateway.verdicts("one", "refused"), 0);
}

TEST_F(Corners, AShadowRuleRefusesNoBodyThatInflatesPastTheLimit) {
  gateway.start(R"(
    max_body: 2KiB
    keys: {name: {param: name}}
    rules: {one: {key: ip, once: 1h}, trial: {key: name, quota: 1 per hour, mode: shadow}})");
  const std::string packed = stile::test::compressed(std::string(100'000, 'a'));
  EXPECT_EQ(gateway.post("/", packed, {"Content-Encoding: gzip"}).status, 200);
  EXPECT_EQ(gateway.post("/", packed, {"Content-Encoding: gzip"}).status, 409);
}

TEST_F(Corners, ExplainReadsTheHostAndAUrlInTheQueryAsTheGatewayDoes) {
  gateway.start("keys: {host: {header: Host}}\nrules: {one: {path: /h, key: host, quota: 1 per hour}}");
  EXPECT_THAT(gateway.command({"explain", "-H", "Host: Shop.example:8080", "localhost/h?next=http://a/b"}).out,
              HasSubstr("one: would allow it"));
}

TEST_F(Corners, CheckOpensTheTlsFilesOfRedis) {
  gateway.write("redis: {url: 'rediss://localhost', tls: {ca: absent.pem}}");
  const Finished checked = gateway.command({"check"});
  EXPECT_EQ(checked.status, 1);
  EXPECT_THAT(checked.err, HasSubstr("absent.pem"));
}

TEST_F(Corners, ThePrivateRedisKeepsItsFilesFromOthersInAFolderThatWasThere) {
  std::filesystem::create_directory(gateway.folder / "data");
  gateway.start("redis: private\ndata_dir: data");
  using std::filesystem::perms;
  const perms given = std::filesystem::status(gateway.folder / "data/appendonlydir").permissions();
  EXPECT_EQ(given & perms::all, perms::owner_all);
}

TEST_F(Corners, ACodeWorksOnceAlsoBelowThePathThatSendsIt) {
  gateway.start(R"(
    keys: {user: {param: user}}
    rules:
      sends: {path: /code, key: user, quota: 100 per hour}
      trial: {path: /code, key: user, when: {user: bob}, quota: 1 per hour, mode: shadow}
      send: {path: /code, key: user, send_code: {deliver: app}}
      check: {path: /code/verify, key: user, check_code: {from: send, param: code}})");
  for (const std::string user : {"user=ada", "user=bob"}) {
    gateway.post("/code", user);
    const std::string form = user + "&code=" + app.last().header("Stile-Code");
    EXPECT_EQ(gateway.post("/code/verify", form).status, 200);
    EXPECT_EQ(gateway.post("/code/verify", form).status, 403) << user;
  }
}

}  // namespace e2e
