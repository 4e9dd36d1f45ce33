// What a key reads from the query, the body, headers and cookies.
#include <gtest/gtest.h>

#include "tests/support/gzip.hpp"
#include "tests/unit/samples.hpp"

namespace stile::test {
namespace {

/// The key's value, "skipped", or the word for what is wrong: "ambiguous", "invalid", "missing", "cannot", "413".
std::string read_key(const Sent& sent, const std::string& key = "param: user") {
  SeededChance chance;
  const auto config =
      config_of(concat("max_body: 4MiB\nkeys: {k: {", key, "}}\nrules: {r: {key: k, quota: 1 per 1s}}"));
  const Planned planned(config, sent, chance);
  if (!planned.refusal) return planned.plan.checks().empty() ? "skipped" : planned.plan.checks()[0]->key()[0]->text;
  for (const char* word : {"cannot", "ambiguous", "invalid", "missing"}) {
    if (contains(planned.refusal->detail, word)) return word;
  }
  return std::to_string(planned.refusal->status);
}

Sent typed(const std::string& type, const std::string& body, const std::string& target = "/") {
  return {target, "Content-Type: " + type + "\n", body};
}
Sent form_post(const std::string& body) { return typed("application/x-www-form-urlencoded", body); }
Sent json_post(const std::string& body) { return typed("application/json", body); }

std::string part(const std::string& disposition, const std::string& content, const std::string& boundary = "b") {
  return concat("--", boundary, "\r\nContent-Disposition: form-data; ", disposition, "\r\n\r\n", content, "\r\n");
}
Sent multipart_post(const std::string& parts) { return typed("multipart/form-data; boundary=b", parts + "--b--\r\n"); }

using Readings = std::initializer_list<std::pair<std::string, std::string>>;

void expect_forms(const std::string& key, Readings readings) {
  for (const auto& [text, want] : readings) {
    EXPECT_EQ(read_key({"/?" + text}, key), want) << text;
    EXPECT_EQ(read_key(form_post(text), key), want) << text;
  }
}

void expect_json(const std::string& key, Readings readings) {
  for (const auto& [text, want] : readings) EXPECT_EQ(read_key(json_post(text), key), want) << text.substr(0, 80);
}

TEST(Forms, GiveOneValueOrNone) {
  expect_forms("param: user", {{"a=1&user=A+d%61&b", "a da"},
                               {"user=ada&user=ADA", "ada"},
                               {"user=ada&username=b&x[user]=c&items[0].user=d&e=%FF%;f", "ada"},
                               {"user=", "missing"},
                               {"users=ada", "missing"},
                               {"user=ada&user=", "ambiguous"},
                               {"user=ada;x=1", "ambiguous"},
                               {"x=1;user=ada", "ambiguous"},
                               {"user[]=ada", "ambiguous"},
                               {"user=a%00", "invalid"},
                               {"user=a%FF", "invalid"},
                               {"user=a%2", "invalid"}});
}

TEST(Forms, HideNoSecondValueUnderAnotherSpelling) {
  const auto expect_seen = [](const std::string& name, std::initializer_list<const char*> spellings) {
    for (const char* spelling : spellings) {
      expect_forms("param: " + name, {{concat(name, "=ada&", spelling, "=bob"), "ambiguous"}});
    }
  };
  expect_seen("user", {"user", "USER", "%75ser", "+user+", "user%00x", "%EF%BB%BFuser", "[user]", "user]", "[user]x",
                       "user[x]", "user%5B0%5D", "!user"});
  expect_seen("user_id", {"user.id", "user+id", "user[id", "[user_id]x"});
  expect_seen("user.id", {"user[id]", "user_id", "[user][id]", "user[id]x", "user]id", "user[[id]]", "[user]x[id]",
                          "[user][x[id]", "user[id][]"});
}

TEST(Forms, NestAsRailsPhpAndSpringWriteThem) {
  expect_forms("param: user.id", {{"utf8=%E2%9C%93&user%5Bid%5D=7&user[team][id]=8&user[tags][]=a&id=9", "7"}});
  expect_forms("param: 'items[0].id'",
               {{"items[0].id=7&items[1].id=7&items[0].size=2", "7"}, {"items[0].id=7&items[1].id=8", "7"}});
}

TEST(Params, ListOfNamesReadsWhicheverIsThere) {
  expect_forms("param: [mail, login]",
               {{"login=ada", "ada"}, {"mail=&login=ada", "ada"}, {"mail=bob&login=ada", "ambiguous"}});
}

TEST(Params, QueryAndBodyMustAgree) {
  EXPECT_EQ(read_key(typed("application/json", R"({"user": "Ada"})", "/?user=ada")), "ada");
  EXPECT_EQ(read_key(typed("application/json", R"({"user": "bob"})", "/?user=ada")), "ambiguous");
  EXPECT_EQ(read_key(typed("image/png", "user=bob", "/?user=ada")), "ada");
  EXPECT_EQ(read_key(typed("text/xml", "<a>1</a>", "/?user=ada")), "ada");
  EXPECT_EQ(read_key(typed("text/xml", "<User>bob</User>", "/?user=ada")), "cannot");
}

TEST(Params, MissingSaysWhatAnAbsentValueGets) {
  EXPECT_EQ(read_key({}, "param: user, missing: skip"), "skipped");
  EXPECT_EQ(read_key({}, "param: user, missing: ip"), "203.0.113.7");
  EXPECT_EQ(read_key({"/?user=%00"}, "param: user, missing: skip"), "invalid");
}

TEST(Params, CallingCodeMayHaveAFieldOfItsOwn) {
  expect_forms("param: tel, as: phone, region: CN, country_param: cc", {{"tel=13800138000", "+8613800138000"},
                                                                        {"tel=07911123456&cc=0044", "+447911123456"},
                                                                        {"tel=7911123456&cc=44&cc=49", "cannot"},
                                                                        {"tel=%2B447911123456&cc=86", "ambiguous"}});
}

TEST(Json, GivesOneValueOrNone) {
  const std::string nested = std::string(127, '[') + std::string(127, ']');
  expect_json("param: user", {{"\xEF\xBB\xBF { \"\\u0055ser\" : \"\\u0041da\" } ", "ada"},
                              {R"({"a": 1e999, "b": "\ud83d", "c": {"user": "bob"}, "user": 12345678901234567890123})",
                               "12345678901234567890123"},
                              {R"({"user": "ada", "a": )" + nested + "}", "ada"},
                              {R"({"user": "ada", "a": [)" + nested + "]}", "cannot"},
                              {R"({"user": null})", "missing"},
                              {R"("user")", "missing"},
                              {R"({"user": "ada", "USER": "bob"})", "ambiguous"},
                              {R"({"user": ["ada"]})", "ambiguous"},
                              {R"([{"user": "ada"}])", "ambiguous"},
                              {R"({"user": 7.0})", "ambiguous"},
                              {R"({"user": true})", "invalid"},
                              {R"({"user": "\ud83d"})", "invalid"},
                              {R"({"user": "ada"} {"user": "bob"})", "cannot"},
                              {R"({"user": "ada"}], [1)", "cannot"},
                              {R"({"user": "ada", "a": NaN})", "cannot"},
                              {"{\"user\": 7\x02}", "cannot"},
                              {R"({"user": "ada",})", "cannot"}});
}

TEST(Json, FollowsADottedName) {
  expect_json("param: user.id, as: number", {{R"({"a": {"id": 1}, "user": {"b": {"id": 2}, "id": 7.0}, "id": 3})", "7"},
                                             {R"({"user": {}, "a": {"id": 1}})", "missing"},
                                             {R"({"user": {"id": 7}, "user.id": 8})", "ambiguous"},
                                             {R"({"user": [{"id": 7}]})", "ambiguous"}});
  expect_json("param: to.0", {{R"({"to": ["ada", "bob"]})", "ada"}});
}

TEST(ContentType, IsReadAsEveryAppReadsIt) {
  for (const char* type : {"text/plain;charset=UTF-8", "application/x-www-form-urlencoded", "application/json; utf-8",
                           "Application/Vnd.API+JSON; charset = \"utf-8\";", ""}) {
    EXPECT_EQ(read_key(typed(type, R"({"user": "ada"})")), "ada") << type;
  }
  const std::string form = "application/x-www-form-urlencoded";
  EXPECT_EQ(read_key(typed(form, R"({"user": "ada", "a": "&user=bob&"})")), "ambiguous");
  EXPECT_EQ(read_key(typed(form + "; charset=GBK", "user=ada&a=%D6%D0")), "ada");
  EXPECT_EQ(read_key(typed(form + "; charset=GBK", "user=%C3%A9")), "ambiguous");
  for (const char* rest : {"; charset=ibm037", ", text/plain", "\nContent-Type: text/plain"}) {
    EXPECT_EQ(read_key(typed(form + rest, "user=ada")), "cannot") << rest;
  }
}

TEST(Multipart, TakesWhatOrdinaryClientsSend) {
  const std::string user = part("name=\"user\"", "ada");
  for (const char* other : {
           R"(name="f"; filename="")",
           R"(name="f"; filename="O'Neil, résumé; v2 (100%) %22final%22.pdf")",
           R"(name="f"; filename="say \"hi\".txt")",
           R"(name="f"; filename="C:\Users\ada\name=1.txt")",
           R"(name=f; filename="=?utf-8?B?w6k=?="; filename*=utf-8''%C3%A9)",
           R"(filename="a.txt"; modification-date="Fri, 01 Jan 2100 00:00:00 GMT"; size=3; name="f")",
           "name=\"tags[]\"\r\nContent-Type: text/plain; name=a.txt\r\nContent-Length: 12",
       }) {
    EXPECT_EQ(read_key(multipart_post(part(other, "--c\r\nuser=bob") + user)), "ada") << other;
  }
  for (const char* boundary : {"\"a b=c\"", "===1700000000===", "----=_Part_1", "*****"}) {
    const std::string bare(unquoted(boundary));
    const std::string body = concat(part("name=user", "ada", bare), "--", bare, "--");
    EXPECT_EQ(read_key(typed(concat("multipart/form-data; charset=UTF-8; boundary=", boundary), body)), "ada") << bare;
  }
}

TEST(Multipart, HidesNoSecondValueInAPartsHead) {
  const std::string user = part("name=\"user\"", "ada");
  for (const char* other : {"name=USER", "name=\"user[]\"", "name=user; filename=a",
                            "name=user\r\nContent-Transfer-Encoding: quoted-printable"}) {
    EXPECT_EQ(read_key(multipart_post(user + part(other, "bob"))), "ambiguous") << other;
  }
  for (const char* other :
       {"name='user'", "name=user x", "name=user@x", "name=a; name=user", "name=a; name*=utf-8''user", "name = a",
        R"(name="us\er")", R"(name=a; filename="; name=user")", "name=a;\r\n name=user", "name=a\nX: y",
        "name=a\r\nX: Content-Disposition: form-data; name=user", "x=\"1:2\"; name=a\r\nContent-ID: user"}) {
    EXPECT_EQ(read_key(multipart_post(user + part(other, "bob"))), "cannot") << other;
  }
}

TEST(Multipart, HidesNoSecondValueBehindAnotherBoundary) {
  const auto with_boundaries = [](const std::string& type, const std::string& ours, const std::string& theirs) {
    const std::string hidden = concat("\r\n", part("name=user", "bob", theirs), "--", theirs, "--");
    const std::string body = concat(part("name=user", "ada", ours), part("name=a", hidden, ours), "--", ours, "--");
    return read_key(typed("multipart/form-data" + type, body));
  };
  EXPECT_EQ(with_boundaries("; boundary=b", "b", "c"), "ada");
  EXPECT_EQ(with_boundaries("; boundary=b", "b", "bc"), "cannot");
  EXPECT_EQ(with_boundaries("; boundary=b c", "b c", "b"), "cannot");
  EXPECT_EQ(with_boundaries("; boundary=\"b,c\"", "b,c", "b"), "cannot");
  EXPECT_EQ(with_boundaries("; boundary= b", "b", " b"), "cannot");
  for (const char* type : {"; xboundary=c; boundary=b", " boundary=c; boundary=b", "; boundaryx; a=c; boundary=b"}) {
    EXPECT_EQ(with_boundaries(type, "b", "c"), "cannot") << type;
  }
}

Sent encoded(Sent sent, const std::string& coding, const std::string& body) {
  sent.headers += "Content-Encoding: " + coding + "\n";
  sent.body = body;
  return sent;
}

TEST(ContentCoding, IsUndoneIfItIsOneWholeStream) {
  const auto read = [](const std::string& coding, const std::string& body) {
    return read_key(encoded(form_post(""), coding, body));
  };
  const std::string gzip = compressed("user=ada");
  EXPECT_EQ(read("GZIP", gzip), "ada");
  EXPECT_EQ(read("deflate", compressed("user=ada", Wrapper::zlib)), "ada");
  EXPECT_EQ(read("UTF-8", "user=ada"), "ada");
  EXPECT_EQ(read("gzip", gzip + gzip), "cannot");
  EXPECT_EQ(read("gzip", gzip.substr(0, gzip.size() - 1)), "cannot");
  EXPECT_EQ(read("gzip, gzip", compressed(gzip)), "cannot");
  EXPECT_EQ(read("br", "user=ada"), "cannot");
  const std::string largest = "user=ada&a=" + std::string((4 << 20) - 11, 'a');
  EXPECT_EQ(read("gzip", compressed(largest)), "ada");
  EXPECT_EQ(read("gzip", compressed(largest + "a")), "413");
}

TEST(ContentCoding, HidesNoSecondValueFromAnAppThatIgnoresIt) {
  for (const char* inner : {"user=ada", ""}) {
    Sent sent = encoded(form_post(""), "gzip", compressed(inner, Wrapper::gzip, "&user=bob&"));
    sent.target = "/?user=ada";
    EXPECT_EQ(read_key(sent), "ambiguous");
  }
  const Sent upload = multipart_post(part("name=user", "ada"));
  const std::string hidden = "\r\n" + multipart_post(part("name=user", "bob")).body;
  EXPECT_EQ(read_key(encoded(upload, "gzip", compressed(upload.body))), "ada");
  EXPECT_EQ(read_key(encoded(upload, "gzip", compressed(upload.body, Wrapper::gzip, hidden))), "ambiguous");
}

TEST(HeadersAndCookies, GiveOneValueOrNone) {
  EXPECT_EQ(read_key({"/", "x_api_key: AbC\nX-Api-Key: AbC"}, "header: X-Api-Key"), "AbC");
  EXPECT_EQ(read_key({"/", "X_Api_Key: abc\nX-Api-Key: AbC"}, "header: X-Api-Key"), "ambiguous");
  EXPECT_EQ(read_key({"/", "Cookie: a=b; my.sid=\"A%3Db\"; xmy.sid=c"}, "cookie: my.sid"), "A=b");
  EXPECT_EQ(read_key({"/", "Cookie: my.sid=a\nCookie: my_sid=b"}, "cookie: my.sid"), "ambiguous");
}

std::string fingerprint_of(const Sent& sent) { return read_key(sent, "request: {ignore: [csrf, meta.time]}"); }

TEST(Fingerprint, IgnoresOrderSpacingBoundaryAndTheNamedFields) {
  const std::pair<Sent, Sent> pairs[] = {
      {{"/a?x=1&y=2", "Host: A.example:80"}, {"/%61?y=2&x=%31&csrf=3", "Host: a.example"}},
      {form_post("x=a+b&y=2&csrf=1"), form_post("y=2&x=a%20b&meta[time]=2")},
      {json_post(R"({"x":[1,{"a":2,"b":3}],"meta":{"time":[1]}})"),
       json_post(R"({ "csrf": {"a": 1}, "meta": {}, "\u0078": [1, {"b": 3, "a": 2}] })")},
      {multipart_post(part("name=x", "1") + part("name=y", "2")),
       typed("multipart/form-data; boundary=c", part("name=y", "2", "c") + part("name=x", "1", "c") + "--c--")},
      {json_post("{}"), encoded(json_post(""), "gzip", compressed("{}"))},
  };
  for (const auto& [one, other] : pairs) {
    EXPECT_EQ(fingerprint_of(one).size(), 22U);
    EXPECT_EQ(fingerprint_of(one), fingerprint_of(other)) << one.target << one.body;
  }
}

TEST(Fingerprint, TellsAllElseApart) {
  const std::string many_fields = join(std::vector<std::string>(100'001, "a"), "&");
  const std::string many_items = "[" + join(std::vector<std::string>(100'001, "0"), ",");
  std::set<std::string> seen;
  for (const Sent& sent : {Sent{},
                           Sent{"/a"},
                           Sent{"/?x=1"},
                           Sent{.method = "PUT"},
                           Sent{"/", "Host: b"},
                           form_post("x=1"),
                           form_post("x=1&x=2"),
                           form_post("x=2&x=1"),
                           form_post("x=1%26x=2"),
                           form_post("x1="),
                           json_post("[1,2]"),
                           json_post("[2,1]"),
                           json_post("[[1],2]"),
                           json_post("[[1,2]]"),
                           json_post("[\"1\",2]"),
                           json_post("[]"),
                           json_post("{}"),
                           json_post(R"({"a":{"csrf":1}})"),
                           json_post(R"({"a":{"csrf":2}})"),
                           json_post("{a"),
                           json_post("{b"),
                           multipart_post(part("name=f; filename=a", "1")),
                           multipart_post(part("name=f; filename=b", "1")),
                           form_post(many_fields + "=1"),
                           form_post(many_fields + "=2"),
                           json_post(many_items + ",1]"),
                           json_post(many_items + ",2]")}) {
    EXPECT_TRUE(seen.insert(fingerprint_of(sent)).second) << sent.target << sent.body.substr(0, 80);
  }
}

}  // namespace
}  // namespace stile::test
