#include <gtest/gtest.h>

#include "rules/config/changes.hpp"
#include "rules/config/units.hpp"
#include "tests/unit/samples.hpp"

namespace stile::test {
namespace {

std::string errors_in(const std::string& file) { return join(with_lines(load_config(file, {}).findings.errors), "\n"); }

std::string warnings_on(const std::string& settings) {
  return join(with_lines(load_config(kOpening + settings, {}).findings.warnings), "\n");
}

TEST(Loader, ReportsEveryErrorWithItsLine) {
  EXPECT_EQ(errors_in(kOpening + R"(wokers: 2
keys:
  phone: {param: phone, as: fone}
rules:
  sms:
    ptah: /sms
    key: phoen
    quota: 3 a day
    quota: 4 per day
    wait: 1s
)"),
            R"(3: unknown setting 'wokers' in 'the file'; did you mean 'workers'?
5: 'as' must be one of text, exact, phone, email, mailbox, number, ip, not 'fone'; did you mean 'phone'?
8: unknown setting 'ptah' in 'sms'; did you mean 'path'?
9: there is no key 'phoen'; did you mean 'phone'?
10: 'quota' must be a count from 1 to 1000000000 and a span, such as '3 per 24h' or '5 per 10 minutes', not '3 a day'
11: 'quota' is given twice
12: 'wait' does not apply to a 'quota' rule)");
}

TEST(Loader, NamesWhatIsWrong) {
  const std::pair<std::string, std::string> cases[] = {
      {"quota: 1 per 1s", "'quota' belongs in a rule, under 'rules'"},
      {"timezone: asia/shanghai", "must be an IANA name"},
      {"timezone: ../../etc/passwd", "must be an IANA name"},
      {"trusted_proxies: 10.0.0.0/33", "must be an address or a network"},
      {"max_body: 16 MBit", "must be a size"},
      {"timeouts: {redis: 5}", "must be a duration"},
      {"namespace: ${UNSET}", "the environment variable UNSET is not set"},
      {"namespace:", "'namespace' has no value"},
      {"namespace: caf\xE9", "save the file as UTF-8"},
      {"redis: {url: 'rediss://a', tls: false}", "contradicts the rediss:// URL"},
      {"redis: {sentinel: 'a:1'}", "'master' is required in 'redis'"},
      {"cors_origins: *.example.com", "may need quotes"},
      {"keys: {k: {param: a, header: b}}", "takes exactly one of"},
      {"keys: {k: {param: a, as: phone, region: UK}}", "must be a country code"},
      {"keys: {ip: {param: a}}", "is a built-in key"},
      {"rules: {r: {path: /a}}", "rule 'r' needs one of quota, rate"},
      {"rules: {r: {quota: 1 per 1s, once: 1s}}", "write two rules"},
      {"rules: {r: {deny: true, path: /a/*}}", "'path' takes no '*'"},
      {"rules: {r: {deny: true, path: '/a/:id'}}", "as {name}, not :name"},
      {"rules: {r: {deny: true, when: {ip: nowhere}}}", "is not an address or a network"},
      {R"(rules: {r: {deny: true, refuse: {headers: {A: "b\r\nC: d"}}}})", "holds a line break"},
      {"rules: {r: {quota: 1 per 2h, window: calendar}}", "a calendar window is one minute"},
      {"rules: {r: {quota: [1 per 1m, 2 per 60s]}}", "the same span"},
      {"rules: {r: {quota: 1 per 1m, charge: failure}}", "needs 'success' or 'failure'"},
      {"rules: {r: {quota: 1 per 1m, success: {status: 600}}}", "from 100 to 599"},
      {"rules: {r: {key: ip, once: forever}}", "needs 'success' or 'failure'"},
      {"rules: {r: {key: request, once: 1m, replay_to: ip}}", "must name the caller"},
      {"rules: {r: {key: ip, send_code: {deliver: app}}}", "could send without end"},
      {"rules: {r: {key: ip, check_code: {from: r, param: c}}}", "must name a send_code rule"},
  };
  for (const auto& [line, words] : cases) {
    const std::string errors = errors_in(kOpening + line);
    EXPECT_TRUE(errors.starts_with("3: ") && contains(errors, words) && !contains(errors, '\n')) << line << errors;
  }
}

TEST(Loader, RepeatsNoPassword) {
  for (const char* line : {"redis: redis://user:s3cret/x@host", "redis: {url: 'redi://:s3cret@host'}"}) {
    const std::string errors = errors_in(kOpening + line);
    EXPECT_TRUE(contains(errors, "must be a URL") && !contains(errors, "s3cret")) << errors;
  }
}

TEST(Loader, RefusesBrokenYamlInBoundedTimeAndMemory) {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n";
  for (int level = 1; level < 12; ++level) {
    const std::vector<std::string> aliases(10, concat("*a", Decimal(level - 1)));
    append(bomb, "a", Decimal(level), ": &a", Decimal(level), " [", join(aliases, ", "), "]\n");
  }
  const std::pair<std::string, std::string> cases[] = {
      {"", "1: 'listen' is required"},
      {bomb, "its aliases make it too large"},
      {"a: &a [*a]", "1: the file nests more than 32 deep"},
      {"a: " + std::string(5000, '['), "1: not valid YAML"},
      {"{listen: 'a:1'},\n", "1: not valid YAML: a stray character"},
      {"listen:\u00A0a:1\nupstream: b", "line 1 has a no-break or full-width character"},
      {"rules:\n\ta: b", "indent with spaces, not tabs"},
      {kOpening + "---\nrules: {}", "4: a second YAML document starts here"},
  };
  for (const auto& [file, words] : cases) {
    const std::string errors = errors_in(file);
    EXPECT_TRUE(contains(errors, words)) << file.substr(0, 40) << "\n" << errors;
  }
}

TEST(Loader, TakesAFileAsWindowsSavesIt) {
  const Loaded loaded = load_config(
      "\xEF\xBB\xBF---\r\nlisten: a:1\r\nupstream: http://b\r\nrules:\r\n  r:\r\n    quota: 3 per day\r\n...\r\n", {});
  ASSERT_TRUE(loaded.config);
  EXPECT_EQ(loaded.config->rules[0].sentence(), "For requests: at most 3 per day for everyone together.");
  EXPECT_EQ(loaded.config->rules[0].line, 5);
}

TEST(Loader, MergesUnderWhatAMappingSaysItself) {
  const auto config = config_of(R"(rules:
  a: &base {path: /a, methods: post, key: ip, quota: 1 per 90s}
  b: {path: /b, <<: *base})");
  EXPECT_EQ(config->rules[1].sentence(), "For POST requests to /b: at most 1 per 90 seconds for each ip.");
}

TEST(Loader, ReadsTheEnvironmentAndPathsFromTheFilesFolder) {
  const Surroundings surroundings{
      "/etc/stile", [](const std::string& name) { return name == "SECRET" ? std::optional("a: ${b}") : std::nullopt; }};
  const Loaded loaded =
      load_config(kOpening + "access_log: ../log\nredis: {url: 'rediss://u:p%40@[::1]/2', password: '${SECRET}$${c}'}",
                  surroundings);
  ASSERT_TRUE(loaded.config);
  const RedisSettings& redis = loaded.config->redis;
  EXPECT_EQ(loaded.config->access_log, "/etc/log");
  EXPECT_EQ(concat(redis.nodes.at(0).to_string(), " ", redis.username, " ", redis.password),
            "[::1]:6379 u a: ${b}${c}");
  EXPECT_TRUE(redis.tls && redis.database == 2);
}

TEST(Loader, HasNoDefaultRedisInKubernetes) {
  const Surroundings pod{"/", [](const std::string&) { return "10.0.0.1"; }};
  EXPECT_FALSE(load_config(kOpening, pod).config);
  EXPECT_TRUE(load_config(kOpening + "redis: private", pod).config);
}

TEST(Loader, KeepsTypesOnlyInJson) {
  const auto config = config_of(R"(keys: {phone: {param: p, as: phone, region: NO}}
rules: {r: {deny: true, refuse: {body: {a: 1, b: "1", c: true, d: null, e: 010, f: +44, g: NO, h: {retry_after}}}}})");
  EXPECT_EQ(config->keys.back().region, "NO");
  EXPECT_EQ(config->rules[0].refuse.value().body,
            R"({"a":1,"b":"1","c":true,"d":null,"e":"010","f":"+44","g":"NO","h":{retry_after}})");
}

TEST(Loader, WarnsOfLikelySlips) {
  const std::pair<std::string, std::string> cases[] = {
      {"keys: {k: {param: a}}\nrules: {r: {key: k, once: 1s}}", "4: rule 'r' answers 400 to a GET"},
      {"rules: {r: {key: request, once: 1s}}", "reloading a page"},
      {"rules: {r: {methods: DELETE, quota: 1 per 1s}}", "'_method' field"},
      {"rules: {r: {methods: PSOT, deny: true}}", "did you mean 'POST'?"},
      {"keys: {k: {param: a}}", "no rule uses key 'k'"},
      {"trusted_proxies: 0.0.0.0/0", "every address is trusted"},
  };
  for (const auto& [settings, words] : cases) EXPECT_TRUE(contains(warnings_on(settings), words)) << settings;
  EXPECT_EQ(warnings_on("keys: {k: {param: a}}\nrules: {r: {methods: [POST, PUT], key: k, once: 1s}}"), "");
}

TEST(Loader, WarnsOfWhatAReloadLeavesBehind) {
  const std::string rule = ": {key: ip, once: forever, success: {status: 201}}}";
  const auto old = config_of("rules: {a" + rule);
  EXPECT_TRUE(warn_of_changes(*old, *old, *config_of("max_body: 1MiB\nrules: {a" + rule)).empty());
  EXPECT_EQ(warn_of_changes(*old, *old, *config_of("workers: 3\nrules: {b" + rule)),
            (std::vector<std::string>{"the change to 'workers' needs a restart; all else is in force",
                                      stranded_claims_warning("a")}));
}

TEST(Units, Durations) {
  const std::pair<const char*, Duration> cases[] = {{"500ms", 500ms}, {"60s", 1min}, {"10m", 10min},       {"24H", 24h},
                                                    {"7d", 168h},     {"0s", 0ms},   {"10 minutes", 10min}};
  for (const auto& [text, span] : cases) EXPECT_EQ(parse_duration(text), span) << text;
  for (const char* text : {"", "5", "s", "-1s", "1.5h", "1h30m", "1M", "4000d", "99999999999999999999s"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
}

TEST(Units, Allowances) {
  const std::pair<const char*, const char*> cases[] = {
      {"3 per 24h", "3 per day"},     {"5  PER  10 minutes", "5 per 10 minutes"}, {"1 per month", "1 per month"},
      {"2 per week", "2 per 7 days"}, {"1 per 2 months", "1 per 60 days"},        {"9 per 1500ms", "9 per 1500 ms"}};
  for (const auto& [text, words] : cases) EXPECT_EQ(Allowance::parse(text).value_or(Allowance{}).in_words(), words);
  for (const char* text : {"0 per day", "1 per 0s", "3/day", "per day", "1 per", "1.5 per day", "1 per fortnight"}) {
    EXPECT_FALSE(Allowance::parse(text)) << text;
  }
}

TEST(Units, Sizes) {
  EXPECT_EQ(parse_size("16MiB"), 16U << 20);
  EXPECT_EQ(parse_size("500 kB"), 500'000U);
  EXPECT_EQ(parse_size("1024"), 1024U);
  for (const char* text : {"", "MiB", "16M", "1.5GiB", "-1"}) EXPECT_FALSE(parse_size(text)) << text;
}

}  // namespace
}  // namespace stile::test
