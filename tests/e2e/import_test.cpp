// import and export.
#include "tests/support/end_to_end.hpp"

namespace e2e {

class Import : public EndToEnd {
 protected:
  void SetUp() override {
    gateway.start(R"(
      keys:
        email: {param: email, as: email}
        phone: {param: phone, as: phone, region: CN}
        name: {param: name}
        code: {param: code, as: exact}
        token: {header: X-Token, missing: ip}
        address: {param: address, as: ip}
      rules:
        email: {path: /email, key: email, once: forever, success: {status: 200}}
        phone: {path: /phone, key: phone, once: 1h}
        name: {path: /name, key: name, once: 1h}
        code: {path: /code, key: code, once: 1h}
        token: {path: /token, key: token, once: 1h}
        address: {path: /address, key: address, once: 1h}
        pair: {path: /pair, key: [email, name], once: 1h}
        request: {path: /request, key: request, once: 1h})");
  }

  Finished import_text(const std::string& rule, const std::string& text, Words options = {}) {
    options.insert(options.begin(), {"import", rule, folder.write("users.csv", text)});
    return gateway.command(options);
  }

  Words exported(const std::string& rule) { return lines_of(gateway.command({"export", rule}).out); }

  void forget_everything() { run({"redis-cli", "-s", folder / "redis.sock", "flushall"}); }
};

TEST_F(Import, WhatIsExportedComesBackForEveryKindOfKey) {
  const std::map<std::string, Words> forms{
      {"email", {"email=Ada@example.com", "email=o'neil%2Bx@example.com"}},
      {"phone", {"phone=138+0013+8000"}},
      {"name",
       {"name=李雷", "name=a,b", "name=%3D1%2B1", "name=%22q%22", "name=stored:x", "name=" + std::string(300, 'n')}},
      {"code", {"code=+Pad+", "code=two%0Alines", "code=%EF%BB%BFbom", "code=a:b*%25", "code=tab%09bed"}},
      {"token", {""}},
      {"address", {"address=192.0.2.1", "address=2001:db8::1"}},
      {"pair", {"email=ada@example.com&name=a:b"}},
      {"request", {"a=1"}},
  };
  for (const auto& [rule, bodies] : forms) {
    const auto expect_all = [&, &rule = rule, &bodies = bodies](int status) {
      for (const std::string& body : bodies) EXPECT_EQ(gateway.post("/" + rule, body).status, status) << rule << body;
    };
    expect_all(200);
    const std::string text = gateway.command({"export", rule}).out;
    forget_everything();
    EXPECT_EQ(import_text(rule, text).err, "") << text;
    expect_all(409);
  }
}

TEST_F(Import, AHashedValueIsImportedAsTypedAndNeverExportedSo) {
  EXPECT_EQ(import_text("token", "secret\n").status, 0);
  const std::string text = gateway.command({"export", "token"}).out;
  EXPECT_THAT(text, AllOf(StartsWith("stored:"), Not(HasSubstr("secret"))));
  forget_everything();
  EXPECT_EQ(import_text("token", text).status, 0);
  EXPECT_EQ(gateway.post("/token", "", {"X-Token: secret"}).status, 409);
}

TEST_F(Import, ACsvIsReadAsSpreadsheetsSaveIt) {
  for (const char* csv : {
           "name,email\nAda,ada@example.com\nBob,bob@example.com",
           "\357\273\277Email;name\r\nada@example.com;\"Lovelace; Ada\"\r\n;\r\n\r\nbob@example.com;Bob, Jr.\r\n",
           "Customers,\n,\nname, email \n\"Ada\n\"\"A\"\" L\", ada@example.com\nBob,\"bob@example.com\"\n",
           "sep=;\nname;email\nAda;ada@example.com\nBob;bob@example.com\n",
           "name\temail\rAda\tada@example.com\rBob\tbob@example.com\r",
           "name,email\nAd\xE0,ada@example.com\nBob 5\" tall,bob@example.com,,\n",
       }) {
    forget_everything();
    EXPECT_EQ(import_text("email", csv, {"--column", "email"}).err, "") << csv;
    EXPECT_THAT(exported("email"), UnorderedElementsAre("ada@example.com", "bob@example.com")) << csv;
  }
}

TEST_F(Import, AListMayHaveQuotesButATableNeedsItsColumnNamed) {
  const Finished table = import_text("name", "id,name\n1,Ada\n");
  EXPECT_EQ(table.status, 1);
  EXPECT_THAT(table.err, HasSubstr("--column"));
  EXPECT_EQ(import_text("name", "\"Ada\"\r\n\r\n auth0|7 \r\n").status, 0);
  EXPECT_THAT(exported("name"), UnorderedElementsAre("ada", "auth0|7"));
}

TEST_F(Import, ACombinedKeyTakesAColumnForEachPart) {
  EXPECT_EQ(import_text("pair", "who,mail\nAda,ada@example.com\n", {"--column", "mail", "--column", "who"}).status, 0);
  EXPECT_EQ(gateway.post("/pair", "email=ada@example.com&name=ada").status, 409);
}

TEST_F(Import, BadLinesAreNamedByTheirNumberInTheFileAndTheRestIsTaken) {
  const Finished finished =
      import_text("phone", "note,phone\n\"two\nlines\",13800138000\n\nExcel,1.38E+10\nshort\nfine,13900139000\n",
                  {"--column", "phone"});
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(lines_of(finished.err), ElementsAre(HasSubstr("users.csv:5: "), HasSubstr("users.csv:6: ")));
  EXPECT_THAT(exported("phone"), UnorderedElementsAre("+8613800138000", "+8613900139000"));
}

TEST_F(Import, AFileThatCannotBeReadIsRefusedWithItsCause) {
  const std::pair<std::string, const char*> cases[] = {
      {std::string("\xFF\xFE"
                   "e\0m\0a\0i\0l\0",
                   12),
       "UTF-8"},
      {"name,mail\nAda,ada@example.com\n", "a column named 'email'"},
      {"email,Email\nada@example.com,bob@example.com\n", "two columns"},
      {"email\n\"ada@example.com\nbob@example.com\n", "line 2: a quote is never closed"},
      {"email,note\nada@example.com,\"open\nbob@example.com,\n", "line 2: a quote is never closed"},
      {"email,note\nada@example.com,\"open\nbob@example.com,\neve@example.com,\"shut\"\n", "line 2: a quote is never"},
  };
  for (const auto& [csv, cause] : cases) {
    const Finished finished = import_text("email", csv, {"--column", "email"});
    EXPECT_EQ(finished.status, 1) << cause;
    EXPECT_THAT(finished.err, HasSubstr(cause));
  }
  EXPECT_THAT(exported("email"), IsEmpty());
}

TEST_F(Import, TheApiTakesAndGivesMoreThanOneBatch) {
  Words emails;
  std::string csv = "id,email\r\n0,nonsense\r\n";
  while (emails.size() < 8000)
    csv += "1," + emails.emplace_back(std::to_string(emails.size()) + "@example.com") + "\r\n";
  const std::string report = gateway.api("import?rule=email&column=email", csv).body;
  EXPECT_EQ(json_at(report, "/imported"), "8000");
  EXPECT_EQ(json_at(report, "/problems/0/line"), "2");

  const Message reply = gateway.api("export?rule=email");
  EXPECT_TRUE(reply.is_whole);
  Words lines = lines_of(reply.body);
  std::ranges::sort(lines);
  std::ranges::sort(emails);
  EXPECT_TRUE(lines == emails);
}

TEST_F(Import, AnExportThroughTheApiWaitsForASlowReader) {
  std::string names;
  for (int number = 0; number < 40'000; ++number) names += std::to_string(number) + std::string(120, '!') + "\n";
  ASSERT_EQ(import_text("name", names).status, 0);
  Connection reader(gateway.admin_port);
  reader.send(
      request_text("GET", "/api/export?rule=name", "", {std::string("Authorization: Bearer ") + Gateway::kToken}));
  sleep_for(1s);
  EXPECT_EQ(lines_of(read_message(reader).body).size(), 40'000U);
}

TEST_F(Import, AClaimThatIsInDoubtIsNotExported) {
  EXPECT_EQ(gateway.post("/email", "email=ada@example.com", {"X-Status: 500"}).status, 500);
  EXPECT_THAT(exported("email"), IsEmpty());
}

TEST_F(Import, ANameThatLooksLikeAStoredFormIsNobodyElses) {
  EXPECT_EQ(import_text("name", "name\nada\nstored:ada\nstored:bob\n", {"--column", "name"}).status, 0);
  EXPECT_EQ(gateway.post("/name", "name=bob").status, 200);
  gateway.api("reset", R"({"rule": "name", "values": ["stored:ada"]})");
  EXPECT_EQ(gateway.post("/name", "name=ada").status, 409);
  EXPECT_EQ(gateway.post("/name", "name=stored:ada").status, 200);
  gateway.api("reset", R"({"rule": "name", "printed": "stored:stored%3Abob"})");
  EXPECT_EQ(gateway.post("/name", "name=stored:bob").status, 200);
}

}  // namespace e2e
