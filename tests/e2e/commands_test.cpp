// check, explain, show, find and reset, on the command line and through the admin API.
#include "tests/support/end_to_end.hpp"

namespace e2e {
namespace {

constexpr const char* kEveryKind = R"(
    keys:
      phone: {param: phone, as: phone, region: CN}
      n: {param: n}
    rules:
      quota: {path: /quota, key: phone, quota: 1 per hour, ban: 1h}
      rate: {path: /rate, key: phone, rate: 1 per hour}
      distinct: {path: /distinct, key: phone, distinct: 1 per hour, of: n}
      once: {path: /once, key: phone, once: 1h}
      concurrent: {path: /concurrent, key: phone, concurrent: 1}
      sends: {path: /send, key: phone, quota: 99 per hour}
      send: {path: /send, key: phone, send_code: {deliver: app, tries: 1}}
      check: {path: /check, key: phone, check_code: {from: send, param: code}}
      deny: {path: /deny, deny: true, when: {phone: '+8613800138000'}})";

struct Blocked {
  const char* rule;
  int status;
  const char* field;
  const char* value;
};

constexpr Blocked kBlocked[] = {
    {"quota", 429, "/remaining", "0"}, {"rate", 429, "/remaining", "0"},  {"distinct", 429, "/used", "1"},
    {"once", 409, "/state", "done"},   {"concurrent", 409, "/used", "1"}, {"send", 429, "/wrong_guesses", "1"},
};

constexpr const char* kPhoneForm = "phone=13800138000&n=2";

}  // namespace

enum class Way { command_line, api };

void PrintTo(Way way, std::ostream* out) {
  *out << (way == Way::api ? "Api" : "CommandLine");
}  // NOLINT(readability-identifier-naming)

/// Every kind of rule refuses one phone.
class EveryKind : public EndToEnd, public testing::WithParamInterface<Way> {
 protected:
  void SetUp() override {
    gateway.start(kEveryKind);
    for (const char* path : {"/quota", "/quota", "/rate", "/distinct", "/once", "/send", "/check"})
      gateway.post(path, "phone=13800138000&n=1&code=1234567");
    gateway.begin(request_text("POST", "/concurrent", kPhoneForm, {"X-Hold: 1"})).close();
    ASSERT_TRUE(app.eventually_has(6));
  }

  void TearDown() override { app.release(); }

  std::string ask(Words words, const std::string& arguments) {
    words.insert(words.begin() + 1, "--json");
    return GetParam() == Way::api ? gateway.api(words[0], "{" + arguments + "}").body : gateway.command(words).out;
  }

  std::string about_phone(const std::string& command, const std::string& rule) {
    return ask({command, rule, "+86 138 0013 8000"}, R"("rule": ")" + rule + R"(", "values": ["+86 138 0013 8000"])");
  }
};

INSTANTIATE_TEST_SUITE_P(Commands, EveryKind, testing::Values(Way::command_line, Way::api),
                         testing::PrintToStringParamName());

TEST_P(EveryKind, ShowTellsTheStateAndResetLetsTheKeyThroughAgain) {
  for (const auto& [rule, status, field, value] : kBlocked) {
    const auto post = [&, path = std::string("/") + rule] { return gateway.post(path, kPhoneForm).status; };
    EXPECT_EQ(json_at(about_phone("show", rule), field), value) << rule;
    EXPECT_EQ(post(), status) << rule;
    EXPECT_EQ(json_at(about_phone("reset", rule), "/forgotten"), "true") << rule;
    EXPECT_NE(json_at(about_phone("show", rule), field), value) << rule;
    EXPECT_TRUE(eventually([&] { return post() == 200; })) << rule;
  }
}

TEST_P(EveryKind, ExplainForetellsEachRefusalAndCountsNothing) {
  const auto explain = [&](const std::string& path, const std::string& body) {
    return ask({"explain", "-d", body, path}, R"("url": ")" + path + R"(", "body": ")" + body + "\"");
  };
  for (const Blocked& blocked : kBlocked) {
    const std::string path = std::string("/") + blocked.rule;
    const std::string report = explain(path, kPhoneForm);
    EXPECT_EQ(json_at(report, "/refused_by"), blocked.rule);
    EXPECT_EQ(json_at(report, "/status"), std::to_string(blocked.status)) << path;
    EXPECT_EQ(json_at(report, "/rules/0/keys/phone"), "+8613800138000");
    EXPECT_EQ(json_at(explain(path, "phone=13900139000&n=1"), "/allowed"), "true") << path;
  }
  EXPECT_EQ(json_at(explain("/deny", kPhoneForm), "/status"), "403");
  EXPECT_EQ(json_at(explain("/once", "phone=nonsense"), "/status"), "400");
  EXPECT_EQ(json_at(ask({"find", "13900139000"}, R"("value": "13900139000")"), "/found"), "[]");
}

TEST_P(EveryKind, FindAndCheckNameEveryRule) {
  const std::string found = ask({"find", "0086 13800138000"}, R"("value": "0086 13800138000")");
  for (const Blocked& blocked : kBlocked)
    EXPECT_THAT(found, HasSubstr(std::string(R"("rule":")") + blocked.rule + "\""));
  EXPECT_EQ(json_at(found, "/denied_by"), R"(["deny"])");
  const std::string described = ask({"check"}, "");
  EXPECT_THAT(json_at(described, "/rules/0/sentence"), HasSubstr("/quota"));
  EXPECT_EQ(json_at(described, "/rules/8/name"), "deny");
}

using Commands = EndToEnd;

TEST_F(Commands, FindReachesIntoCombinedHashedAndStandInKeys) {
  gateway.start(R"(
    keys: {user: {param: user}, token: {header: X-Token, missing: ip}}
    rules:
      pair: {key: [user, ip], quota: 9 per hour}
      hashed: {key: token, quota: 9 per hour})");
  gateway.get("/?user=Ada*", {"X-Token: secret"});
  gateway.get("/?user=adam");
  EXPECT_THAT(lines_of(gateway.command({"find", "ada*"}).out), ElementsAre(StartsWith("pair ")));
  EXPECT_THAT(lines_of(gateway.command({"find", "secret"}).out),
              ElementsAre(AllOf(StartsWith("hashed "), Not(HasSubstr("secret")))));
  EXPECT_THAT(lines_of(gateway.command({"find", "127.0.0.1"}).out), testing::SizeIs(3));

  const std::string printed = json_at(gateway.command({"find", "--json", "adam"}).out, "/found/0/value");
  EXPECT_EQ(gateway.command({"reset", "pair", printed}).status, 0);
  EXPECT_EQ(shown("used", {"pair", "adam", "127.0.0.1"}), "0");
  EXPECT_EQ(shown("used", {"pair", "ADA*", "127.0.0.1"}), "1");
}

TEST_F(Commands, ExplainReadsATrustedProxysHeadersAsTheGatewayDoes) {
  gateway.start("trusted_proxies: 127.0.0.1\nrules: {closed: {host: api.test, deny: true, when: {ip: 192.0.2.0/24}}}");
  const Words headers{"X-Forwarded-Host: api.test", "X-Forwarded-For: 192.0.2.7"};
  EXPECT_EQ(gateway.get("/", headers).status, 403);
  EXPECT_THAT(gateway.command({"explain", "-H", headers[0], "-H", headers[1], "http://shop.test/"}).out,
              HasSubstr("refused with status 403"));
}

TEST_F(Commands, AJobThatCannotBeDoneSaysWhyBothWays) {
  gateway.start(kEveryKind);
  const struct {
    Words words;
    const char* call;
    const char* cause;
  } cases[] = {
      {{"show", "quoat", "1"}, "show?rule=quoat&values=1", "'quota'"},
      {{"show", "quota"}, "show?rule=quota", "one value for each of: phone"},
      {{"reset", "quota", "nonsense"}, "reset?rule=quota&values=nonsense", "the value for 'phone'"},
      {{"reset", "deny", "1"}, "reset?rule=deny&values=1", "remembers nothing"},
      {{"export", "rate"}, "export?rule=rate", "keeps no claims"},
      {{"explain", "--ip", "here", "/"}, "explain?url=/&ip=here", "not an IP address"},
  };
  for (const auto& [words, call, cause] : cases) {
    const Finished finished = gateway.command(words);
    EXPECT_EQ(finished.status, 1) << call;
    EXPECT_THAT(finished.err, HasSubstr(cause));
    EXPECT_THAT(json_at(gateway.api(call).body, "/detail"), HasSubstr(cause));
  }
}

TEST_F(Commands, TheApiNeedsItsTokenAndChangesNothingOnAGet) {
  gateway.start("rules: {one: {quota: 1 per hour}}");
  gateway.get("/");
  const auto call = [&](const std::string& method, const std::string& target, const std::string& credentials) {
    Connection connection(gateway.admin_port);
    connection.send(request_text(method, target, "", {"Authorization: " + credentials}));
    return read_message(connection);
  };
  const std::string token = Gateway::kToken;
  for (const std::string name : {"status", "check", "reload", "explain", "show", "find", "reset", "import", "export"}) {
    for (const std::string& credentials : {std::string("Bearer"), "Bearer " + token + "x", "Basic " + token})
      EXPECT_EQ(call("POST", "/api/" + name + "?rule=one", credentials).status, 401) << name;
  }
  const Message refusal = call("GET", "/api/reset?rule=one", "Bearer " + token);
  EXPECT_EQ(refusal.status, 405);
  EXPECT_EQ(refusal.header("Allow"), "POST");
  EXPECT_EQ(call("POST", "/api/Reset?rule=one", "Bearer " + token).status, 404);
  EXPECT_EQ(json_at(call("GET", "/api/show?rule=one", "bearer " + token).body, "/used"), "1");
}

}  // namespace e2e
