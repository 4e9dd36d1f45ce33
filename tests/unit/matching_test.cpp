#include <gtest/gtest.h>

#include "tests/unit/samples.hpp"

namespace stile::test {
namespace {

const std::string kMatchingKeys = R"(keys:
  name: {segment: name}
  user: {param: user}
  agent: {header: User-Agent}
  phone: {param: phone, as: phone, region: US}
)";

/// 403 if a `deny` rule with these settings applies, 400 if it cannot tell, else 0.
int denial(const std::string& settings, const Sent& sent) {
  SeededChance chance;
  const Planned planned(config_of(concat(kMatchingKeys, "rules: {r: {deny: true, ", settings, "}}")), sent, chance);
  return planned.refusal ? planned.refusal->status : 0;
}

void expect_paths(const std::string& settings, std::initializer_list<const char*> matching,
                  std::initializer_list<const char*> others) {
  for (const char* path : matching) EXPECT_EQ(denial(settings, {path}), 403) << path;
  for (const char* path : others) EXPECT_EQ(denial(settings, {path}), 0) << path;
}

TEST(Paths, MatchAsTheMostLenientAppRoutesThem) {
  expect_paths("path: /sms/send, exact: true",
               {"/sms/send?a=/b",      "/SMS/Send/",          "//sms///send",    "/%73ms/sen%64",  "/sms%2Fsend",
                "/sms;a=b/send;c",     "/sms/send.json",      "/sms/send.",      "/sms/send%20",   "/sms/send%00x",
                "/index.php/sms/send", "/sms/index.php/send", "/sms/./send",     "/a/../sms/send", "/../sms/send",
                "/a/%2e%2E/sms/send",  "/a/..;/sms/send",     "/a//../sms/send", "/sms//../send",  "/sms\\send",
                "/sms%5Csend",         "//host/sms/send",     "/sms/;/send",     "/%C5%BFms/send"},
               {"/", "/sms", "/sms/sender", "/sms/send-all", "/sms/send/more", "/api/sms/send", "/smssend",
                "/x?/sms/send", "/sms.json/send"});
}

TEST(Paths, CoverWhatIsBelowThemAsWrittenOrResolved) {
  expect_paths("path: [/sms, /café]", {"/sms/a/b", "/sms/../other", "/other/../sms/a", "/CAF%C3%89", "/cafe%CC%81/x"},
               {"/other/sms", "/cafe"});
}

TEST(Paths, PlaceholderStandsForAnyOneSegment) {
  expect_paths("path: '/{lang}/send'", {"/en/send", "/a%2Fb/send", "/../send", "/%20/send", "/;x/send", "/%00/send"},
               {"/send", "/a/b/send", "/en"});
}

TEST(Paths, SegmentKeyHasOneValueUnderEveryReading) {
  const std::string settings = "path: '/users/{name}', when: {name: ada}";
  expect_paths(settings, {"/users/ADA", "/users/%61da;x/invite", "/users/ada.json"}, {"/users/bob", "/users/ada.b"});
  EXPECT_EQ(denial(settings, {"/users/bob/../ada"}), 400);
}

TEST(Methods, IncludeHeadAndOverrides) {
  EXPECT_EQ(denial("methods: GET", {.method = "HEAD"}), 403);
  EXPECT_EQ(denial("methods: POST", {.method = "post"}), 403);
  EXPECT_EQ(denial("methods: PUT", {.headers = "X_HTTP_Method_Override: put\n"}), 403);
  EXPECT_EQ(denial("methods: POST", {.headers = "X-HTTP-Method-Override: GET\n"}), 403);
  EXPECT_EQ(denial("methods: PUT", {}), 0);
}

TEST(Methods, PreflightIsNeverCounted) {
  SeededChance chance;
  const auto config = config_of("rules: {r: {quota: 1 per 1s}}");
  Sent sent{.headers = "Origin: https://a.example\nAccess-Control-Request-Method: POST\n", .method = "OPTIONS"};
  EXPECT_TRUE(Planned(config, sent, chance).plan.checks().empty());
  sent.body = "a=b";
  EXPECT_EQ(Planned(config, sent, chance).plan.checks().size(), 1U);
}

TEST(Hosts, IgnoreCasePortAndFinalDot) {
  const auto matches = [](const char* host) {
    return denial("host: [api.example, '*.shop.example', '[::1]']", {.headers = concat("Host: ", host)}) == 403;
  };
  for (const char* host : {"API.example.:8443", "a.b.shop.example", "[::1]:80"}) EXPECT_TRUE(matches(host)) << host;
  for (const char* host : {"", "x.api.example", "shop.example", "ashop.example"}) EXPECT_FALSE(matches(host)) << host;
}

TEST(Routes, FirstMatchWins) {
  const Loaded loaded =
      load_config("listen: a:1\nupstream: [{path: /api, to: 'http://a'}, {host: b.example, to: 'http://b'}]", {});
  SeededChance chance;
  EXPECT_EQ(Planned(loaded.config, {"/api/x", "Host: b.example"}, chance).route(), 0U);
  EXPECT_EQ(Planned(loaded.config, {"/x", "Host: b.example"}, chance).route(), 1U);
  EXPECT_FALSE(Planned(loaded.config, {"/x", "Host: c.example"}, chance).route());
}

TEST(Conditions, TakeValuesPatternsNetworksAndCountries) {
  expect_paths("when: {user: [Ada, 'bot-*', '*-test']}", {"/?user=ADA", "/?user=Bot-1", "/?user=a-test"},
               {"/", "/?user=", "/?user=adam", "/?user=robot-1"});
  expect_paths("unless: {phone: [US, '+86 170*', '+44 7911 123456']}",
               {"/", "/?phone=%2B18765550123", "/?phone=%2B8613800138000"},
               {"/?phone=2025550123", "/?phone=%2B8617000138000", "/?phone=011447911123456"});
  EXPECT_EQ(denial("when: {agent: 'curl/*'}", {.headers = "User-Agent: CURL/8"}), 0);
  EXPECT_EQ(denial("when: {ip: 203.0.113.0/29}", {}), 403);
  EXPECT_EQ(denial("when: {ip: [203.0.113.0/30, '::/0']}", {}), 0);
  EXPECT_EQ(denial("when: {ip: '2001:db8::1'}", {.client = "2001:db8::2"}), 0);
}

TEST(Conditions, NeedEveryKeyAndAClearValue) {
  expect_paths("when: {user: ada, ip: 203.0.113.7}, unless: {phone: US}", {"/?user=ada"},
               {"/?user=bob", "/?user=ada&phone=2025550123"});
  EXPECT_EQ(denial("unless: {user: ada}", {"/?user=ada&user=bob"}), 400);
  EXPECT_EQ(denial("when: {phone: US}", {"/?phone=none"}), 400);
}

std::string client_behind_proxy(const std::string& lines, const std::string& header = "X-Forwarded-For") {
  const auto config = config_of("trusted_proxies: [10.0.0.0/8, 'fd00::/8']\nclient_ip_header: " + header);
  std::string text;
  config->forwarding.client_behind(Address::parse("10.0.0.1").value(), split_header_lines(lines)).append_to(text);
  return text;
}

TEST(Forwarding, ClientIsTheLastAddressThatIsNotTrusted) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "10.0.0.1"},
      {"X-Real-IP: 192.0.2.1\nX_Forwarded_For: 192.0.2.1", "10.0.0.1"},
      {"X-Forwarded-For: 192.0.2.9, 192.0.2.1, 10.0.0.2", "192.0.2.1"},
      {"X-Forwarded-For: 192.0.2.9\nx-forwarded-for: 192.0.2.1:443\nX-Forwarded-For: fd00::1,,", "192.0.2.1"},
      {"X-Forwarded-For: ::ffff:192.0.2.1, ::ffff:10.0.0.2", "192.0.2.1"},
      {"X-Forwarded-For: [2001:DB8::1]:443", "2001:db8::1"},
      {"X-Forwarded-For: 10.0.0.3, 10.0.0.2", "10.0.0.3"},
      {"X-Forwarded-For: 192.0.2.9, unknown, 10.0.0.2", "10.0.0.2"},
  };
  for (const auto& [lines, client] : cases) EXPECT_EQ(client_behind_proxy(lines), client) << lines;
  EXPECT_EQ(
      client_behind_proxy(R"(Forwarded: for=192.0.2.9, proto=https;For="[2001:db8::1]:1", for=10.0.0.2)", "Forwarded"),
      "2001:db8::1");
  EXPECT_EQ(client_behind_proxy(R"(Forwarded: for=192.0.2.9;x=", for=192.0.2.1)", "Forwarded"), "192.0.2.1");
}

}  // namespace
}  // namespace stile::test
