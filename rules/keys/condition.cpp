#include "rules/keys/condition.hpp"

#include "rules/keys/phone.hpp"
#include "rules/text/pattern.hpp"
#include "rules/text/unicode.hpp"

namespace stile {

std::string Condition::add(const std::string& written) {
  written_.push_back(written);
  if (contains(written, '*')) {
    std::string& pattern = patterns_.emplace_back(written);
    if (key_->form != Form::exact) fold(written, pattern);
    if (key_->form != Form::phone) return {};
    std::erase_if(pattern, [](char c) { return c == ' ' || c == '-'; });
    return pattern.starts_with('+') || pattern.starts_with('*') ? ""
                                                                : "must start with its calling code, as in +86170*";
  }
  if (key_->form == Form::ip) {
    const auto network = Network::parse(written);
    if (network) networks_.push_back(*network);
    return network ? "" : "is not an address or a network such as 10.0.0.0/8";
  }
  if (key_->form == Form::phone && written.size() == 2 && is_letter(written[0])) {
    return is_phone_region(regions_.emplace_back(uppered(written))) ? "" : "is not a country code such as US or GB";
  }
  Value value;
  value.reset(*key_);
  normalise(written, value);
  values_.insert(value.text);
  return value.is_absent() ? "is empty" : value.problem;
}

bool Condition::holds(const Value& value) const {
  if (value.text.empty()) return false;
  return values_.contains(value.text) || any_contains(networks_, value.address) ||
         std::ranges::any_of(patterns_, [&](const std::string& each) { return matches_pattern(each, value.text); }) ||
         std::ranges::any_of(regions_, [&](const std::string& each) { return is_phone_of_region(value.text, each); });
}

}  // namespace stile
