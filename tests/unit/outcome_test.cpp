#include <gtest/gtest.h>

#include "rules/request/content_coding.hpp"
#include "tests/support/gzip.hpp"
#include "tests/unit/samples.hpp"

namespace stile::test {
namespace {

Judge judge_of(const std::string& settings) {
  return config_of("rules: {r: {quota: 1 per 1s, " + settings + "}}")->rules[0].judge;
}

std::string_view judged(const std::string& settings, int status, std::optional<std::string_view> body = "",
                        std::string_view header_lines = "") {
  const std::vector<Header> headers = split_header_lines(header_lines);
  AppReply reply(status, headers);
  reply.end(body);
  return name_of(judge_of(settings).outcome_of(reply).value());
}

TEST(Outcomes, FollowTheStatusByDefault) {
  for (const int status : {101, 200, 302}) EXPECT_EQ(judged("", status), "success") << status;
  for (const int status : {400, 499, 503}) EXPECT_EQ(judged("", status), "failure") << status;
  for (const int status : {500, 504, 999}) EXPECT_EQ(judged("", status), "unknown") << status;
  EXPECT_EQ(judged("success: {status: [201, 300-303]}", 200), "failure");
}

TEST(Outcomes, JsonMustHoldEveryValueWithItsType) {
  const std::string test = "success: {json: {code: [0, ok], data.items.0.done: true}}";
  const auto with_code = [&](const std::string& code, int status = 200) {
    return judged(test, status, R"({"data": {"items": [{"done": true}]}, "code": )" + code + "}");
  };
  for (const char* code : {"0", "0.0", "\"ok\""}) EXPECT_EQ(with_code(code), "success") << code;
  for (const char* code : {"1", "\"0\"", "false", "null", "[0]"}) EXPECT_EQ(with_code(code), "failure") << code;
  EXPECT_EQ(with_code("0", 400), "failure");
  EXPECT_EQ(judged(test, 200, R"({"code": 0})"), "failure");
}

TEST(Outcomes, BodyThatCannotBeJudgedEarnsNoRefund) {
  const std::string test = "success: {json: {code: 0}}";
  const std::string failure = R"({"code": 1})";
  EXPECT_EQ(judged(test, 200, "<code>0</code>"), "unknown");
  EXPECT_EQ(judged(test, 200, std::nullopt), "unknown");
  EXPECT_EQ(judged(test, 206, failure), "unknown");
  EXPECT_EQ(judged(test, 200, failure, "Content-Encoding: br"), "unknown");
  EXPECT_EQ(judged(test, 200, compressed(failure + std::string(kLargestJudgedBody, ' ')), "Content-Encoding: gzip"),
            "unknown");
  EXPECT_EQ(judged(test, 200, compressed(failure), "Content-Encoding: gzip"), "failure");
}

TEST(Outcomes, FailureStatedAloneIsTestedFirst) {
  EXPECT_EQ(judged("failure: {contains: wrong}", 200, "wrong password"), "failure");
  EXPECT_EQ(judged("failure: {contains: wrong}", 200, "welcome"), "success");
  EXPECT_EQ(judged("failure: {contains: wrong}", 403, "forbidden"), "unknown");
  EXPECT_EQ(judged("failure: {contains: wrong}, success: {status: 200}", 200, "wrong"), "success");
}

TEST(Outcomes, TextIsFoundInTheRepliesCharset) {
  const std::string test = "success: {contains: 中}";
  EXPECT_EQ(judged(test, 200, "\xD6\xD0", "Content-Type: text/html; charset=GBK"), "success");
  EXPECT_EQ(judged(test, 200, "中", "Content-Type: text/html; charset=ISO-8859-1"), "success");
}

TEST(Outcomes, HeaderMatchesAPattern) {
  const std::string test = "success: {header: {Location: '*/welcome*'}}";
  EXPECT_EQ(judged(test, 302, "", "location: https://a.example/welcome?x"), "success");
  EXPECT_EQ(judged(test, 302, "", "Location: /login"), "failure");
}

TEST(Outcomes, WaitForTheBodyOnlyIfItDecides) {
  const Judge judge = judge_of("success: {contains: ok}");
  AppReply open(200, {});
  EXPECT_FALSE(judge.outcome_of(open));
  open.give_up_on_body();
  EXPECT_EQ(judge.outcome_of(open), Outcome::unknown);
  AppReply rejected(400, {});
  EXPECT_EQ(judge.outcome_of(rejected), Outcome::failure);
}

TEST(Outcomes, AppIsOfferedOnlyCodingsThatCanBeUndone) {
  EXPECT_EQ(decodable_codings("br, GZIP;q=0.5, zstd, *, deflate"), "GZIP;q=0.5, deflate");
  EXPECT_EQ(decodable_codings("br"), "identity");
}

}  // namespace
}  // namespace stile::test
