// Each file in conf/, run as it is but for its addresses.
#include "tests/support/end_to_end.hpp"

namespace e2e {

class UseCases : public EndToEnd {
 protected:
  void start_from(const std::string& name) {
    std::string yaml;
    for (const std::string& line : lines_of(read_file(Path(STILE_CONF) / name))) {
      if (!line.starts_with("listen:") && !line.starts_with("upstream:") && !line.starts_with("admin:"))
        yaml += line + "\n";
    }
    start_both(yaml);
  }

  Message post_from(int client, const std::string& path, const std::string& body, const Words& headers = {}) {
    Connection connection(gateway.port, "127.0.1." + std::to_string(client));
    connection.send(request_text("POST", path, body, headers));
    return read_message(connection);
  }

  static std::string json_post(const std::string& path, const std::string& json, const std::string& header) {
    return request_text("POST", path, json, {"Content-Type: application/json", header});
  }
};

TEST_F(UseCases, TheDemoRefusesAFourthSmsAndASecondSignUp) {
  start_from("stile.yaml");
  for (const std::string phone : {"13800138000", "%2B86+138+0013+8000", "008613800138000"})
    EXPECT_EQ(gateway.post("/sms/send", "phone_number=" + phone).status, 200);
  EXPECT_EQ(other.post("/SMS/send/", "phone_number=138-0013-8000").status, 429);
  EXPECT_EQ(gateway.post("/signup", "email=ada@example.com", {"X-Status: 422"}).status, 422);
  EXPECT_EQ(gateway.post("/signup", "email=ada@example.com").status, 200);
  EXPECT_EQ(other.post("/signup", "email=Ada@Example.com").status, 409);
}

TEST_F(UseCases, SmsCode) {
  start_from("sms-code.yaml");
  const std::string phone = "phone_number=13800138000";
  for (const char* answer : {"true", "true", "true", "limit"})
    EXPECT_EQ(gateway.post("/CodeSenderServlet", phone).body, answer);
  ASSERT_TRUE(gateway.eventually_logs(" for +8613800138000"));
  const std::string code = gateway.log().substr(gateway.log().find(" for +8613800138000") - 6, 6);
  EXPECT_EQ(other.post("/CodeVerifyServlet", phone + "&verify_code=1" + code).body, "false");
  EXPECT_EQ(other.post("/CodeVerifyServlet", phone + "&verify_code=" + code).body, "true");
  EXPECT_EQ(other.post("/CodeVerifyServlet", phone + "&verify_code=" + code).body, "false");
  EXPECT_EQ(app.count(), 0U);
}

TEST_F(UseCases, Vote) {
  start_from("vote.yaml");
  const Words counted{"X-Reply: 投票成功!"};
  EXPECT_EQ(post_from(1, "/vote/submit", "", {"X-Reply: spoilt"}).body, "spoilt");
  for (int voter = 1; voter <= 10; ++voter) EXPECT_EQ(post_from(voter, "/vote/submit", "", counted).body, "投票成功!");
  EXPECT_EQ(post_from(1, "/vote/submit", "", counted).body, "您已經投過票了!");
  EXPECT_EQ(post_from(11, "/vote/submit", "", counted).body, "您今天的投票數已經用盡!");
}

TEST_F(UseCases, SignUp) {
  start_from("signup.yaml");
  const std::string user = R"({"email": "ada@example.com"})";
  EXPECT_EQ(json_at(gateway.send(json_post("/set/put", user, R"(X-Reply: {"code":1})")).body, "/code"), "1");
  std::map<std::string, int> messages;
  for (Connection& client : race(20, json_post("/set/put", user, R"(X-Reply: {"code":0,"msg":"welcome"})")))
    ++messages[json_at(read_message(client).body, "/msg")];
  EXPECT_EQ(messages, (std::map<std::string, int>{{"welcome", 1}, {"用户邮箱已存在", 19}}));
}

TEST_F(UseCases, TimedCounter) {
  start_from("timed-counter.yaml");
  for (int turn = 0; turn < 5; ++turn) EXPECT_EQ(gateway.get("/operation?user_id=1&operation_type=pay").body, "ok");
  EXPECT_EQ(other.post("/operation", "user_id=1&operation_type=pay").body, "操作次數過多，請稍後再試");
  EXPECT_EQ(other.post("/operation", "user_id=1&operation_type=view").body, "ok");
  EXPECT_GT(std::stoi(shown("banned_for", {"five-a-minute", "1", "pay"})), 0);
}

TEST_F(UseCases, RegistrationLock) {
  start_from("registration-lock.yaml");
  const std::string request = json_post("/login", R"({"userName": "ada"})", "X-Hold: 1");
  Connection first = gateway.begin(request);
  ASSERT_TRUE(app.eventually_has(1));
  EXPECT_EQ(json_at(other.send(request).body, "/msg"), "用户信息已存在");
  app.release();
  EXPECT_EQ(read_message(first).body, "ok");
  EXPECT_EQ(other.send(request).body, "ok");
}

TEST_F(UseCases, Login) {
  start_from("login.yaml");
  const auto guess = [&](int client) { return post_from(client, "/login", "username=ada", {"X-Status: 401"}).status; };
  for (int turn = 0; turn < 4; ++turn) EXPECT_EQ(guess(1), 401);
  EXPECT_EQ(post_from(1, "/login", "username=ada").status, 200);
  for (int client = 1; client <= 5; ++client) EXPECT_EQ(guess(client), 401);
  EXPECT_EQ(post_from(6, "/login", "username=ADA").status, 429);
  EXPECT_EQ(post_from(6, "/login", "username=bob").status, 200);
}

TEST_F(UseCases, Checkout) {
  start_from("checkout.yaml");
  for (Connection& click :
       race(4, request_text("POST", "/checkout", "item=7", {"Cookie: session=ada", "X-Reply: order 1"})))
    EXPECT_EQ(read_message(click).body, "order 1");
  EXPECT_EQ(app.count(), 1U);
  gateway.post("/checkout", "item=8", {"Cookie: session=ada"});
  gateway.post("/checkout", "item=7", {"Cookie: session=bob"});
  EXPECT_EQ(app.count(), 3U);
}

TEST_F(UseCases, IdempotencyKey) {
  start_from("idempotency.yaml");
  const Words ada{"Authorization: Bearer ada", "Idempotency-Key: k1"};
  EXPECT_FALSE(gateway.post("/payments", "amount=5", ada).has("Idempotent-Replayed"));
  EXPECT_EQ(other.post("/payments", "amount=5", ada).header("Idempotent-Replayed"), "true");
  EXPECT_EQ(other.post("/payments", "amount=6", ada).status, 422);
  EXPECT_EQ(other.post("/payments", "amount=6", {"Authorization: Bearer bob", "Idempotency-Key: k1"}).status, 200);
  EXPECT_EQ(other.post("/payments", "amount=5", {"Authorization: Bearer ada"}).status, 200);
  EXPECT_EQ(app.count(), 3U);
}

TEST_F(UseCases, SmsFraud) {
  start_from("sms-fraud.yaml");
  const auto refuser = [&](int client, const std::string& phone) {
    return post_from(client, "/sms/send", "phone_number=" + phone).header("Stile-Rule");
  };
  EXPECT_EQ(refuser(1, "%2B12025550123"), "countries-served");
  for (const char* phone : {"13800138001", "13800138002", "%2B6581234567"}) EXPECT_EQ(refuser(1, phone), "(none)");
  EXPECT_EQ(refuser(1, "13800138004"), "phones-per-address");
  EXPECT_EQ(refuser(2, "13800138001"), "sms-per-phone");
  EXPECT_EQ(shown("used", {"daily-spend"}), "3");
}

}  // namespace e2e
