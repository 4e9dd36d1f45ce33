// How replies are judged, what shadow rules leave alone, and what the gateway's own replies say.
#include <csignal>

#include "tests/support/end_to_end.hpp"
#include "tests/support/gzip.hpp"

namespace e2e {
namespace {

using stile::test::compressed;
using stile::test::Wrapper;

constexpr const char* kShadowRules = R"(
    keys: {phone: {param: phone, as: phone, region: CN}}
    max_body: 256KiB
    timeouts: {redis: 2s}
    rules:
      quota: {mode: shadow, key: phone, quota: 1 per hour, ban: 1h}
      once: {mode: shadow, key: phone, once: 1h, success: {json: {code: 0}}}
      lock: {mode: shadow, key: phone, concurrent: 1, wait: 1m}
      deny: {mode: shadow, deny: true, when: {phone: CN}})";

}  // namespace

using Outcomes = EndToEnd;
using Shadow = EndToEnd;
using OwnReplies = EndToEnd;

TEST_F(Outcomes, ABodyIsJudgedHoweverItIsPackedAndStaysChargedIfItCannotBe) {
  gateway.start("keys: {n: {param: n}}\nrules: {one: {key: n, once: forever, success: {json: {code: 0}}}}");
  const std::string good = R"({"code":0})";
  const std::string bad = R"({"code":1})";
  const std::string padding(2 << 20, ' ');
  const std::string zipped = compressed(bad);
  const std::pair<std::string, const char*> cases[] = {
      {reply_text(200, compressed(good), {"Content-Encoding: gzip"}), "done"},
      {reply_text(200, compressed(bad, Wrapper::zlib), {"Content-Encoding: deflate"}), "free"},
      {reply_text(200, chunk(good.substr(0, 4)) + chunk(good.substr(4)) + chunk(""), {"Transfer-Encoding: chunked"}),
       "done"},
      {reply_text(200, chunk(zipped.substr(0, 9)) + chunk(zipped.substr(9)) + chunk(""),
                  {"Content-Encoding: gzip", "Transfer-Encoding: chunked"}),
       "free"},
      {reply_text(200, zipped.substr(0, zipped.size() - 9), {"Content-Encoding: gzip"}), "pending"},
      {reply_text(200, bad, {"Content-Encoding: br"}), "pending"},
      {reply_text(200, compressed(bad + padding), {"Content-Encoding: gzip"}), "pending"},
      {reply_text(200, bad + padding), "pending"},
      {reply_text(200, "<code>1</code>"), "pending"},
      {reply_text(206, bad), "pending"},
  };
  int number = 0;
  for (const auto& [reply, state] : cases) {
    app.answer_with(reply);
    const std::string value = std::to_string(++number);
    EXPECT_TRUE(gateway.post("/", "n=" + value).is_whole) << "case " << value;
    EXPECT_EQ(json_at(gateway.api("show?rule=one&values=" + value).body, "/state"), state) << "case " << value;
  }
}

TEST_F(Outcomes, AnAppWhoseBodyIsJudgedIsOfferedOnlyCodingsThatCanBeRead) {
  gateway.start("rules: {paid: {path: /judged, quota: 9 per hour, charge: success, success: {contains: ok}}}");
  gateway.get("/judged", {"Accept-Encoding: br, gzip, zstd"});
  EXPECT_EQ(app.last().header("Accept-Encoding"), "gzip");
  gateway.get("/other", {"Accept-Encoding: br, gzip, zstd"});
  EXPECT_EQ(app.last().header("Accept-Encoding"), "br, gzip, zstd");
}

TEST_F(Outcomes, ACompressedRequestIsCountedAndForwardedAsItCame) {
  gateway.start("max_body: 1MiB\nkeys: {n: {param: n}}\nrules: {one: {key: n, quota: 1 per hour}}");
  const std::string body = compressed("n=1");
  EXPECT_EQ(gateway.post("/", body, {"Content-Encoding: gzip"}).status, 200);
  EXPECT_EQ(app.last().body, body);
  EXPECT_EQ(gateway.post("/", "n=1").status, 429);
  const std::string bomb = compressed("n=2&pad=" + std::string(2 << 20, 'x'));
  EXPECT_EQ(gateway.post("/", bomb, {"Content-Encoding: gzip"}).status, 413);
}

TEST_F(Shadow, WhatItWouldRefuseIsCountedAndPassesUntouched) {
  gateway.start(kShadowRules);
  Connection held = gateway.begin(request_text("POST", "/", "phone=13800138000", {"X-Hold: 1"}));
  ASSERT_TRUE(app.eventually_has(1));
  for (const char* body : {"phone=13800138000", "phone=nonsense", "phone=13800138000&phone=13900139000", ""}) {
    EXPECT_EQ(gateway.post("/", body, {"Accept-Encoding: br"}).head, "HTTP/1.1 200 Fine\r\nContent-Length: 2\r\n\r\n");
    EXPECT_EQ(app.last().body, body);
    EXPECT_EQ(app.last().header("Accept-Encoding"), "br");
  }
  app.release();
  EXPECT_EQ(read_message(held).status, 200);
  for (const char* rule : {"quota", "once", "lock", "deny"}) {
    EXPECT_GE(gateway.verdicts(rule, "shadow_refused"), 1) << rule;
    EXPECT_EQ(gateway.verdicts(rule, "refused"), 0) << rule;
  }
  EXPECT_EQ(shown("banned_for", {"quota", "13800138000"}), "0");
}

TEST_F(Shadow, ABodyOverMaxBodyPassesIntact) {
  gateway.start(kShadowRules);
  const std::string body = "phone=13800138000&pad=" + noise(1 << 20);
  EXPECT_EQ(gateway.post("/", body).status, 200);
  EXPECT_TRUE(app.last().body == body);
  EXPECT_EQ(gateway.post("/", chunk(body) + chunk(""), {"Transfer-Encoding: chunked"}).status, 200);
  EXPECT_TRUE(app.last().body == body);
}

TEST_F(Shadow, WithNoRoomOnDiskABodyPassesIntactUnlessARuleIsEnforced) {
  gateway.environment = {"TMPDIR=" + folder / "missing"};
  gateway.start("rules: {tried: {mode: shadow, concurrent: 1}, enforced: {path: /enforced, concurrent: 1}}");
  const std::string body = noise(1 << 20);
  EXPECT_EQ(gateway.post("/enforced", body).status, 503);
  EXPECT_EQ(gateway.post("/", body).status, 200);
  EXPECT_TRUE(app.last().body == body);
}

TEST_F(Shadow, WithRedisAwayRequestsPass) {
  gateway.start(kShadowRules);
  redis.signal(SIGKILL);
  redis.wait();
  EXPECT_EQ(gateway.post("/", "phone=13800138000").status, 200);
  EXPECT_EQ(gateway.verdicts("quota", "store_down"), 1);
}

TEST_F(Shadow, APreflightKeepsItsQueryAndCookies) {
  gateway.start(kShadowRules);
  gateway.send(request_text("OPTIONS", "/?a=1", "",
                            {"Origin: https://a.test", "Access-Control-Request-Method: POST", "Cookie: a=1"}));
  EXPECT_EQ(app.last().target, "/?a=1");
  EXPECT_EQ(app.last().header("Cookie"), "a=1");
}

TEST_F(OwnReplies, OnlyAListedOriginMayReadThem) {
  gateway.start("cors_origins: https://shop.test\nrules: {closed: {path: /closed, deny: true}}");
  app.stop();
  for (const char* path : {"/closed", "/app-is-down"}) {
    const Message reply = gateway.get(path, {"Origin: https://shop.test"});
    EXPECT_EQ(reply.header("Access-Control-Allow-Origin"), "https://shop.test") << path;
    EXPECT_EQ(reply.header("Access-Control-Allow-Credentials"), "true");
    EXPECT_THAT(reply.header("Access-Control-Expose-Headers"), HasSubstr("X-Request-Id"));
    EXPECT_FALSE(gateway.get(path, {"Origin: https://shop.test.example"}).has("Access-Control-Allow-Origin"));
  }
}

TEST_F(OwnReplies, TheQuotaWithTheLeastLeftReplacesTheAppsHeaders) {
  gateway.start("rules: {wide: {quota: 9 per hour}, narrow: {quota: 2 per hour}}");
  app.answer_with(reply_text(200, "", {"ratelimit-remaining: 777"}));
  const Message reply = gateway.get("/");
  EXPECT_EQ(reply.header("RateLimit-Limit"), "2");
  EXPECT_EQ(reply.header("RateLimit-Remaining"), "1");
  EXPECT_THAT(reply.head, Not(HasSubstr("777")));
}

TEST_F(OwnReplies, AFloodIsRefusedFromMemoryAndAResetStillTakesEffect) {
  gateway.start("workers: 1\nrules: {one: {key: ip, quota: 1 per hour}}");
  Connection client(gateway.port);
  std::string flood;
  for (int sent = 0; sent < 200; ++sent) flood += request_text("GET", "/");
  client.send(flood);
  EXPECT_EQ(read_message(client).status, 200);
  for (int read = 1; read < 200; ++read) ASSERT_EQ(read_message(client).header("Stile-Rule"), "one");
  EXPECT_LT(gateway.metric("stile_redis_duration_seconds_count"), 100);
  EXPECT_EQ(gateway.verdicts("one", "refused"), 199);

  EXPECT_EQ(gateway.command({"reset", "one", "127.0.0.1"}).status, 0);
  sleep_for(1s);
  EXPECT_EQ(gateway.get("/").status, 200);
}

}  // namespace e2e
