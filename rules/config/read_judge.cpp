#include "rules/config/readers.hpp"

namespace stile {
namespace {

void read_statuses(const Setting& setting, ReplyTest& test) {
  if (setting) test.statuses.reset();
  for (const Setting& item : setting.list()) {
    const std::string text = item.text("200");
    const std::size_t dash = text.find('-');
    const long first = parse_whole(trim(before(text, '-'))).value_or(0);
    const long last = dash == npos ? first : parse_whole(trim(std::string_view(text).substr(dash + 1))).value_or(0);
    if (first < 100 || first > last || last > 599) {
      item.must_be("a code or a range from 100 to 599, such as 200 or 200-299");
    } else {
      test.add_statuses(first, last);
    }
  }
}

void read_json_tests(const Setting& mapping, const std::string& prefix, ReplyTest& test) {
  for (const Setting& member : mapping.members()) {
    if (member.is(Node::Type::map)) {
      read_json_tests(member, concat(prefix, member.name(), "."), test);
      continue;
    }
    ReplyTest::JsonTest json{prefix + member.name(), {}};
    for (const Setting& item : member.list()) {
      if (item.is(Node::Type::null) || item.scalar()) json.any_of.push_back(json_scalar(*item.node()));
    }
    test.json.push_back(std::move(json));
  }
}

void read_test(const Setting& setting, ReplyTest& test) {
  if (!setting) return;
  test.is_stated = true;
  Section section(setting, "outcome");
  if (setting.node()->items.empty() && !setting.is(Node::Type::scalar)) {
    setting.must_be("a mapping with any of status, json, contains and header");
  }
  read_statuses(section["status"], test);
  read_json_tests(section["json"], "", test);
  for (const Setting& item : section["contains"].list()) {
    if (test.contains_any.emplace_back(item.text("?")).empty()) item.must_be("some text");
  }
  for (const Setting& header : section["header"].members()) {
    if (is_hop_by_hop(header.name()))
      header.error(concat("'", header.name(), "' is about the connection, and cannot be tested"));
    ReplyTest::HeaderTest wanted{header.name(), {}};
    for (const Setting& item : header.list()) wanted.any_of.push_back(item.text());
    test.headers.push_back(std::move(wanted));
  }
  section.finish();
}

}  // namespace

Judge read_judge(Section& rule) {
  Judge judge;
  read_test(rule["success"], judge.success);
  read_test(rule["failure"], judge.failure);
  return judge;
}

}  // namespace stile
