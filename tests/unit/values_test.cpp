// Normal forms of values, and how they are stored and shown.
#include <gtest/gtest.h>
#include <phonenumbers/phonenumberutil.h>

#include "rules/keys/phone.hpp"
#include "rules/keys/phone_shortcut.hpp"
#include "rules/keys/record_name.hpp"
#include "rules/text/mask.hpp"
#include "tests/unit/samples.hpp"

namespace stile::test {
namespace {

std::string normal_form(Form form, std::string_view written) {
  Key key;
  key.form = form;
  key.region = "CN";
  Value value;
  value.reset(key);
  normalise(written, value);
  return value.problem.empty() ? value.text : "invalid";
}

void expect_form(Form form, const std::string& want, std::initializer_list<std::string> spellings) {
  for (const std::string& written : spellings) EXPECT_EQ(normal_form(form, written), want) << written.substr(0, 80);
}

TEST(NormalForms, Text) {
  expect_form(Form::text, "strasse", {"STRASSE", " Straße\t", "ｓｔｒａｓｓｅ\u3000", "stras\u200Bse"});
  expect_form(Form::text, "é", {"É", "e\u0301"});
  expect_form(Form::text, "invalid",
              {"\xC0\xAF", "\xED\xA0\x80", "a" + join(std::vector<std::string>(100, "\u0301"), ""),
               join(std::vector<std::string>(30'000, "\uFDFA"), "")});
  expect_form(Form::exact, " Ada ", {" Ada "});
}

TEST(NormalForms, Phone) {
  expect_form(Form::phone, "+8613800138000",
              {"13800138000", "138 0013-8000", "(+86) 138.0013.8000", "008613800138000", "8613800138000",
               "013800138000", "+86 (0)13800138000", "1795113800138000", "＋８６１３８００１３８０００", "١٣٨٠٠١٣٨٠٠٠",
               "\u202A138\u20110013\u00A08000\u202C"});
  expect_form(Form::phone, "+390236618300", {"+39 02 3661 8300"});
  expect_form(Form::phone, "invalid",
              {"138", "138ABCD8000", "13800138000x1", "13800138000,13800138001", "tel:13800138000", "++8613800138000",
               "+86 00 13800138000", "+49 000 170 1234567", "+999123456789", "-"});
}

TEST(NormalForms, Email) {
  expect_form(Form::email, "o'neil+a@bücher.example",
              {" O'Neil+A@Bücher.Example. ", "o'neil+a@xn--bcher-kva.example", "o'neil+a＠bücher。example。"});
  expect_form(Form::email, "invalid",
              {"ada", "@a.example", "ada@localhost", "ada@a..example", "ada@xn--0.example", "a@b@c.example",
               "Ada <ada@a.example>", "\"ada\"@a.example", "ada(x)@a.example", "ada@a.example,b", "ada@a.example\nb",
               "=?utf-8?q?ada?=@a.example"});
  expect_form(Form::mailbox, "ada@gmail.com", {"A.d.a+news@gmail.com", "ada@googlemail.com."});
  expect_form(Form::mailbox, "a.da@a.example", {"a.da+1+2@a.example"});
}

TEST(NormalForms, NumberAndAddress) {
  expect_form(Form::number, "7", {"7", "007", "+7", "7.00", " ７ ", "٧"});
  expect_form(Form::number, "0", {"-0", "000"});
  expect_form(Form::number, "invalid", {"7.5", "7e0", "0x7", "7a", "--7", "7 7", "."});
  expect_form(Form::ip, "192.0.2.1", {"192.0.2.1:80", "::FFFF:192.0.2.1", "[::ffff:c000:201]:80"});
  expect_form(Form::ip, "2001:db8::", {"2001:0DB8::1", "2001:db8::ffff:1:2:3%eth0"});
  expect_form(Form::ip, "invalid", {"192.0.2", "192.0.2.01", "3221225985", "localhost"});
}

using i18n::phonenumbers::PhoneNumberUtil;

/// The national numbers that the library gives as examples, if the region has any.
std::vector<std::string> example_numbers(const std::string& region) {
  const PhoneNumberUtil& library = *PhoneNumberUtil::GetInstance();
  std::vector<std::string> examples;
  for (const auto type : {PhoneNumberUtil::MOBILE, PhoneNumberUtil::FIXED_LINE, PhoneNumberUtil::TOLL_FREE}) {
    i18n::phonenumbers::PhoneNumber number;
    if (library.GetExampleNumberForType(region, type, &number)) {
      library.GetNationalSignificantNumber(number, &examples.emplace_back());
    }
  }
  return examples;
}

TEST(PhoneShortcut, AgreesWithTheLibraryInEveryRegion) {
  const PhoneNumberUtil& library = *PhoneNumberUtil::GetInstance();
  std::set<std::string> regions;
  library.GetSupportedRegions(&regions);
  SeededChance chance;
  int taken = 0;
  for (const std::string& region : regions) {
    const std::string code = std::to_string(library.GetCountryCodeForRegion(region));
    const std::vector<std::string> examples = example_numbers(region);
    std::string trunk;
    library.GetNddPrefixForRegion(region, true, &trunk);
    for (int round = 0; round < 400 && !examples.empty(); ++round) {
      std::string national = examples[chance.below(examples.size())];
      national.resize(national.size() + chance.one_of({-3, -2, -1, 0, 0, 0, 0, 1, 2}), '5');
      for (std::size_t at = chance.below(4); at < national.size(); ++at) national[at] = "0123456789"[chance.below(10)];
      const std::string digits =
          concat(chance.one_of<std::string>({"", "", "", "+" + code, "+" + code, code, "00" + code, "011" + code, "+"}),
                 chance.one_of<std::string>({"", "", "", trunk, trunk, trunk + trunk, "0", code}), national);
      std::string quick;
      std::string full;
      if (!to_e164_by_shortcut(digits, region, quick)) continue;
      ++taken;
      ASSERT_TRUE(to_e164_by_library(digits, region, full)) << digits << " in " << region;
      ASSERT_EQ(quick, full) << digits << " in " << region;
    }
  }
  EXPECT_GT(taken, 10'000);
}

TEST(PhoneShortcut, IsTakenForCommonNumbers) {
  const std::pair<const char*, const char*> numbers[] = {
      {"CN", "13800138000"},  {"CN", "+8613800138000"}, {"CN", "008613800138000"}, {"US", "2025550123"},
      {"US", "+12025550123"}, {"GB", "07911123456"},    {"DE", "01701234567"},     {"IN", "9876543210"},
      {"TW", "0912345678"},   {"FR", "0612345678"},     {"", "+819012345678"},     {"BR", "11961234567"}};
  std::string e164;
  for (const auto& [region, digits] : numbers) EXPECT_TRUE(to_e164_by_shortcut(digits, region, e164)) << digits;
}

TEST(RecordNames, KeepValuesApartAndSecretsOut) {
  const auto config = config_of(R"(keys: {a: {param: a, missing: ip}, b: {param: b}, c: {cookie: c}}
rules: {r: {key: [a, b, c], quota: 1 per 1s}})");
  SeededChance chance;
  std::set<std::string> names;
  for (const std::string& query :
       std::vector<std::string>{"a=x:y&b=z", "a=x&b=y:z", "a=x%253Ay&b=z", "b=z", "a=203.0.113.7&b=z",
                                "a=~203.0.113.7&b=z", "a={*}&b=" + std::string(999, 'z')}) {
    const Planned planned(config, {"/?" + query, "Cookie: c=s3cret"}, chance);
    const std::string& name = planned.plan.checks()[0]->admit.record;
    EXPECT_TRUE(names.insert(name).second && name.size() < 100 && name.find_first_of("{*") == npos) << name;
    EXPECT_FALSE(contains(name + masked(planned.plan.checks()[0]->key()), "s3"));
  }
}

TEST(Masks, ShowTooLittleToUse) {
  EXPECT_EQ(masked("+8613800138000"), "+861…00");
  EXPECT_EQ(masked("lovelace@example.com", true), "lo…@example.com");
  EXPECT_EQ(masked("P@ssw0rd-secret"), "P@ss…et");
  EXPECT_EQ(masked("ab"), "…");
  EXPECT_EQ(masked("\x1b[2Jabcd"), "%1B[…d");
  std::string path;
  append_masked_path(path, "/users/ada%40a.example/138-0013-8000/order/12345;jsessionid=1/\"a\n");
  EXPECT_EQ(path, "/users/*/*/order/12345/%22a%0A");
}

}  // namespace
}  // namespace stile::test
