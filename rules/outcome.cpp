#include "rules/outcome.hpp"

#include "rules/request/content_coding.hpp"
#include "rules/request/header_params.hpp"
#include "rules/text/pattern.hpp"
#include "rules/text/unicode.hpp"

namespace stile {
namespace {

enum class Holds { no, yes, cannot_tell, not_yet };

bool is_at(std::string_view dotted, std::span<const JsonStep> path) {
  for (const JsonStep& step : path) {
    const Decimal index(step.index);
    const std::string_view name = step.is_index() ? index : step.key;
    if (dotted.empty() || !dotted.starts_with(name) || (dotted.size() > name.size() && dotted[name.size()] != '.')) {
      return false;
    }
    dotted.remove_prefix(std::min(dotted.size(), name.size() + 1));
  }
  return dotted.empty();
}

double number_in(std::string_view text) {
  double number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

Holds json_holds(const std::vector<ReplyTest::JsonTest>& tests, std::string_view text) {
  std::vector<bool> held(tests.size());
  const JsonResult result = read_json(text, [&](const JsonValue& value) {
    for (std::size_t at = 0; at < tests.size(); ++at) {
      if (!is_at(tests[at].path, value.path)) continue;
      held[at] = std::ranges::any_of(tests[at].any_of, [&](const ReplyTest::Scalar& wanted) {
        return wanted.type == value.type &&
               (value.type == JsonType::number ? number_in(wanted.text) == number_in(value.text)
                                               : wanted.text == value.text);
      });
    }
  });
  if (result != JsonResult::valid) return Holds::cannot_tell;
  return std::find(held.begin(), held.end(), false) == held.end() ? Holds::yes : Holds::no;
}

bool header_holds(const ReplyTest::HeaderTest& test, Headers headers) {
  return std::ranges::any_of(headers, [&](const Header& header) {
    return iequals(header.name, test.name) && std::ranges::any_of(test.any_of, [&](const std::string& each) {
             return matches_pattern(each, header.value);
           });
  });
}

Holds holds(const ReplyTest& test, AppReply& reply) {
  const auto status = static_cast<std::size_t>(reply.status());
  if (status >= test.statuses.size() || !test.statuses[status] ||
      !std::ranges::all_of(test.headers, [&](const auto& each) { return header_holds(each, reply.headers()); })) {
    return Holds::no;
  }
  if (!test.reads_body()) return Holds::yes;
  if (reply.awaits_body()) return Holds::not_yet;
  const auto text = reply.text();
  if (!text) return Holds::cannot_tell;
  const Holds json = test.json.empty() ? Holds::yes : json_holds(test.json, *text);
  if (json != Holds::yes || test.contains_any.empty()) return json;
  return std::ranges::any_of(test.contains_any, [&](const std::string& part) { return contains(*text, part); })
             ? Holds::yes
             : Holds::no;
}

}  // namespace

std::string_view name_of(Outcome outcome) {
  constexpr std::array<std::string_view, 4> kNames{"undelivered", "success", "failure", "unknown"};
  return kNames.at(static_cast<std::size_t>(outcome));
}

void AppReply::end(std::optional<std::string_view> body) {
  has_ended_ = true;
  if (std::exchange(awaits_body_, false) && status_ != 206 && status_ != 304) body_ = body;
}

std::string AppReply::stored() const {
  if (!body_ || status_ == 101) return {};
  std::string lines;
  for (const auto& [name, value] : headers_) append_header(lines, name, value);
  return concat(Decimal(status_), "\r\n", lines, "\r\n", *body_);
}

std::optional<std::string_view> AppReply::text() {
  if (std::exchange(is_decoded_, true) || !body_) return text_;
  std::string_view text = *body_;
  if (decode_content(headers_, kLargestJudgedBody, text, storage_) != Decoding::done) return text_;
  const auto type = HeaderParams::parse(header_value(headers_, "Content-Type"));
  // Servlet containers label whatever they send as Latin-1 unless told otherwise, so valid UTF-8 is taken as such.
  const Charset charset = type ? charset_of(*type) : Charset::utf8;
  if (charset == Charset::foreign || (charset == Charset::ascii_superset && !is_utf8(text))) {
    auto converted = to_utf8(text, *type->find("charset"));
    if (!converted) return text_;
    text = storage_ = std::move(*converted);
  }
  return text_ = text;
}

Judge::Judge() {
  success.add_statuses(100, 399);
  failure.add_statuses(100, 499);
  failure.add_statuses(503, 503);
}

std::optional<Outcome> Judge::outcome_of(AppReply& reply) const {
  std::array order{std::pair(&success, Outcome::success), std::pair(&failure, Outcome::failure)};
  if (failure.is_stated && !success.is_stated) std::swap(order[0], order[1]);
  for (const auto& [test, outcome] : order) {
    const Holds result = holds(*test, reply);
    if (result == Holds::yes) return outcome;
    if (result == Holds::not_yet) return std::nullopt;
    if (result == Holds::cannot_tell) break;
  }
  return Outcome::unknown;
}

}  // namespace stile
