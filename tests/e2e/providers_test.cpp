// One-time codes that go out through an SMS provider's API.
#include "tests/support/end_to_end.hpp"

namespace e2e {

class Providers : public EndToEnd {
 protected:
  void start_with_provider_at(const std::string& origin) {
    gateway.environment.push_back("PROVIDER=" + origin + "/v1/sms?account=7");
    gateway.start(R"(
      keys: {phone: {param: phone, as: phone, region: CN}}
      rules:
        sends: {path: /send, key: phone, quota: 9 per hour, charge: success, success: {json: {code: 0}}}
        send:
          path: /send
          key: phone
          success: {json: {code: 0}}
          send_code:
            deliver: {url: '${PROVIDER}', headers: {Authorization: Bearer secret}, json: {to: '{to}', code: '{code}'}}
        check: {path: /check, key: phone, check_code: {from: send, param: code}})");
  }

  Message send_code(const std::string& apps_reply = R"({"code":0})") {
    return gateway.post("/send", "phone=13800138000", {"X-Reply: " + apps_reply});
  }

  int check_code_sent_to(const App& provider) {
    return gateway.post("/check", "phone=13800138000&code=" + json_at(provider.last().body, "/code")).status;
  }

  std::string charged() { return shown("used", {"sends", "13800138000"}); }
};

TEST_F(Providers, TheCodeGoesOverVerifiedHttpsToTheProviderAlone) {
  const Certificate certificate;
  const App provider(certificate);
  gateway.environment = {"SSL_CERT_FILE=" + certificate.file()};
  start_with_provider_at("https://" + provider.port.address());
  EXPECT_EQ(send_code().body, R"({"code":0})");
  EXPECT_FALSE(app.last().has("Stile-Code"));
  EXPECT_EQ(provider.last().target, "/v1/sms?account=7");
  EXPECT_EQ(provider.last().header("Authorization"), "Bearer secret");
  EXPECT_EQ(json_at(provider.last().body, "/to"), "+8613800138000");
  EXPECT_EQ(check_code_sent_to(provider), 200);
}

TEST_F(Providers, AnUntrustedProviderGetsNothingAndNobodyPays) {
  const Certificate certificate;
  const App provider(certificate);
  start_with_provider_at("https://" + provider.port.address());
  EXPECT_EQ(send_code().status, 502);
  EXPECT_EQ(provider.count(), 0U);
  EXPECT_EQ(charged(), "0");
  EXPECT_EQ(shown("valid_for", {"send", "13800138000"}), "0");
}

TEST_F(Providers, AFailureInsideTheAppsReplySendsNothing) {
  const App provider;
  start_with_provider_at(provider.port.url());
  EXPECT_EQ(send_code(R"({"code":1})").body, R"({"code":1})");
  EXPECT_EQ(provider.count(), 0U);
  EXPECT_EQ(charged(), "0");
}

TEST_F(Providers, ARefusedCodeIsVoidAndTheProvidersWordsGoNowhere) {
  App provider;
  provider.answer_with(reply_text(400, "no route to +8613800138000"));
  start_with_provider_at(provider.port.url());
  const Message reply = send_code();
  EXPECT_EQ(reply.status, 502);
  EXPECT_EQ(check_code_sent_to(provider), 403);
  EXPECT_EQ(charged(), "0");
  gateway.stop();
  EXPECT_THAT(gateway.log(), HasSubstr("answered 400"));
  EXPECT_THAT(reply.body + gateway.log(), AllOf(Not(HasSubstr("13800138000")), Not(HasSubstr("account=7"))));
}

TEST_F(Providers, AMessageWithoutAnAnswerIsNotSentAgainAndStaysCharged) {
  App provider;
  provider.follow([&](Connection& peer, Message& request) {
    provider.receive(peer, request);
    peer.close();
  });
  start_with_provider_at(provider.port.url());
  EXPECT_EQ(send_code().status, 502);
  EXPECT_EQ(provider.count(), 1U);
  EXPECT_EQ(charged(), "1");
  EXPECT_EQ(check_code_sent_to(provider), 200);
}

}  // namespace e2e
