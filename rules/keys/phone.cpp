#include "rules/keys/phone.hpp"

#include <phonenumbers/phonenumberutil.h>

#include "rules/keys/phone_shortcut.hpp"
#include "rules/text/ascii.hpp"
#include "rules/text/unicode.hpp"

namespace stile {
namespace {

using i18n::phonenumbers::PhoneNumber;
using i18n::phonenumbers::PhoneNumberUtil;

constexpr std::size_t kLongestTyped = 250;

const PhoneNumberUtil& library() { return *PhoneNumberUtil::GetInstance(); }

/// The library drops one trunk zero, and would make each further one another number. An app may drop them all.
bool has_spare_zero(const PhoneNumber& number) {
  if (!number.italian_leading_zero()) return false;
  std::string region;
  std::string trunk;
  library().GetRegionCodeForCountryCode(number.country_code(), &region);
  library().GetNddPrefixForRegion(region, true, &trunk);
  return trunk == "0" && !library().IsValidNumber(number);
}

}  // namespace

bool is_phone_region(const std::string& region) {
  return region.size() == 2 && numbering_plan(region) != nullptr && library().GetCountryCodeForRegion(region) != 0;
}

bool phone_digits(std::string_view typed, std::string& digits) {
  if (typed.size() > kLongestTyped) return false;
  if (is_digits(typed)) {
    digits = typed;
    return true;
  }
  std::string plain;
  if (!is_ascii(typed)) {
    if (!fold(typed, plain)) return false;
    plain = with_ascii_digits(plain);
    typed = plain;
  }
  // The library would drop letters and extensions, or turn them into digits; an app would do something else.
  static constexpr ByteSet kPunctuation(" \t-.()/");
  digits.clear();
  for (const char c : trim(typed)) {
    if (is_digit(c) || (c == '+' && digits.empty())) {
      digits += c;
    } else if (!kPunctuation.has(c)) {
      return false;
    }
  }
  return !digits.empty();
}

bool to_e164(const std::string& digits, const std::string& region, std::string& e164) {
  return to_e164_by_shortcut(digits, region, e164) || to_e164_by_library(digits, region, e164);
}

bool to_e164_by_library(const std::string& digits, const std::string& region, std::string& e164) {
  PhoneNumber number;
  if (library().Parse(digits, region.empty() ? "ZZ" : region, &number) != PhoneNumberUtil::NO_PARSING_ERROR ||
      !library().IsPossibleNumber(number) || has_spare_zero(number)) {
    return false;
  }
  library().Format(number, PhoneNumberUtil::E164, &e164);
  return true;
}

bool is_phone_of_region(const std::string& e164, const std::string& region) {
  const NumberingPlan* plan = numbering_plan(region);
  if (plan == nullptr || !e164.starts_with(plan->prefix)) return false;
  if (!plan->shares_prefix) return true;
  PhoneNumber number;
  std::string found;
  if (library().Parse(e164, "ZZ", &number) == PhoneNumberUtil::NO_PARSING_ERROR) {
    library().GetRegionCodeForNumber(number, &found);
  }
  return found == region;
}

}  // namespace stile
