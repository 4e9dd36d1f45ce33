#include "rules/keys/key.hpp"

#include "rules/keys/phone.hpp"
#include "rules/text/concat.hpp"
#include "rules/text/unicode.hpp"

namespace stile {
namespace {

bool to_email(std::string& text) {
  static constexpr ByteSet kForbidden(" \"(),:;<>[\\]");
  constexpr std::size_t kLongest = 320;
  const std::size_t at = text.find('@');
  if (at == 0 || at == npos || text.size() > kLongest) return false;
  if (const std::string_view domain = std::string_view(text).substr(at + 1);
      !is_ascii(domain) || contains(domain, "xn--")) {
    if (!fold(text.substr(0, at + 1) + unicode_domain(domain), text)) return false;
  }
  while (text.ends_with('.')) text.pop_back();
  const std::string_view domain = std::string_view(text).substr(at + 1);
  // Some mail libraries decode an `=?charset?q?word?=` even in an address.
  return text.size() <= kLongest && !kForbidden.has_any(text) && std::ranges::none_of(text, is_control) &&
         !contains(text, "=?") && !contains(domain, '@') && contains(domain, '.') && !domain.starts_with('.') &&
         !contains(domain, "..");
}

bool to_mailbox(std::string& text) {
  if (!to_email(text)) return false;
  const std::size_t at = text.find('@');
  std::string local(before(std::string_view(text).substr(0, at), '+'));
  const bool is_gmail = lists("@gmail.com,@googlemail.com", std::string_view(text).substr(at));
  if (is_gmail) std::erase(local, '.');
  return fold(local + (is_gmail ? "@gmail.com" : text.substr(at)), text) && to_email(text);
}

bool to_whole_number(std::string& text) {
  const std::string plain = is_ascii(text) ? text : with_ascii_digits(text);
  std::string_view rest = plain;
  const bool is_negative = rest.starts_with('-');
  if (is_negative || rest.starts_with('+')) rest.remove_prefix(1);
  std::string_view whole = take_until(rest, '.');
  if (!is_digits(whole) || rest.find_first_not_of('0') != npos) return false;
  whole.remove_prefix(std::min(whole.find_first_not_of('0'), whole.size() - 1));
  text.assign(is_negative && whole != "0" ? "-" : "").append(whole);
  return true;
}

std::string_view to_phone(Value& value, std::string_view calling_code) {
  thread_local std::string digits;
  if (!phone_digits(value.text, digits)) return "is invalid: it is not a phone number";
  if (!calling_code.empty() && !digits.starts_with('+')) digits.insert(0, calling_code);
  if (!digits.starts_with(calling_code)) return "is ambiguous: it has another calling code than the one beside it";
  return to_e164(digits, value.key->region, value.text) ? "" : "is invalid: it is not a possible phone number";
}

std::string_view to_normal_form(std::string_view written, Value& value, std::string_view calling_code) {
  constexpr std::string_view kNoEmail = "is invalid: it is not an email address";
  if (contains(written, '\0')) return "is invalid: it holds a NUL";
  if (!is_utf8(written)) return "is invalid: it is not UTF-8";
  if (value.key->form == Form::exact) {
    value.text = written;
    return {};
  }
  if (!fold(written, value.text)) return "is invalid: it is too long, or has too many combining marks in a row";
  if (value.text.empty()) return {};
  switch (value.key->form) {
    case Form::phone: return to_phone(value, calling_code);
    case Form::email: return to_email(value.text) ? "" : kNoEmail;
    case Form::mailbox: return to_mailbox(value.text) ? "" : kNoEmail;
    case Form::number: return to_whole_number(value.text) ? "" : "is invalid: it is not a whole number";
    case Form::ip: {
      const auto address = Address::parse(value.text);
      if (address) value.set_address(*address);
      return address ? "" : "is invalid: it is not an IP address";
    }
    default: return {};
  }
}

}  // namespace

std::string Key::label() const {
  if (source == Source::ip || source == Source::request) return name;
  std::vector<std::string> quoted;
  for (const ParamName& each : names) quoted.push_back(concat("'", each.written(), "'"));
  const char* noun = source == Source::param    ? "parameter "
                     : source == Source::header ? "header "
                     : source == Source::cookie ? "cookie "
                                                : "path segment ";
  return noun + join(quoted, " or ");
}

void Value::reset(const Key& of) {
  key = &of;
  text.clear();
  problem.clear();
  is_stand_in = false;
}

void Value::set_address(const Address& whole) {
  address = whole;
  text.clear();
  whole.counted_as(key->ipv6_prefix).append_to(text);
}

void normalise(std::string_view written, Value& value, std::string_view calling_code) {
  value.problem = to_normal_form(written, value, calling_code);
  if (!value.problem.empty()) value.text.clear();
}

}  // namespace stile
