#include "rules/request/param_name.hpp"

#include "rules/text/ascii.hpp"
#include "rules/text/unicode.hpp"

namespace stile {
namespace {

// In a spelling, this stands where a bracket opens a member. No name has it: names end at a NUL.
constexpr char kMember = '\0';

// A longer key is compared as it stands. Folding it for each of its members would take quadratic time.
constexpr std::size_t kLongestFoldedKey = 256;

/// Removes `key` from the front of a dotted name, if it stands there.
bool take_key(std::string_view& name, std::string_view key) {
  if (key.size() > kLongestFoldedKey) return false;
  thread_local std::string folded;
  key = trim(key);
  if (!is_ascii(key)) {
    fold(key, folded);
    key = folded;
  }
  if (!istarts_with(name, key) || (name.size() > key.size() && name[key.size()] != '.')) return false;
  name.remove_prefix(std::min(name.size(), key.size() + 1));
  return true;
}

}  // namespace

ParamName::ParamName(std::string_view written) : written_(written) {
  fold(written, folded_);
  std::ranges::replace(folded_, '[', '.');
  std::erase(folded_, ']');
}

Relation ParamName::relation_to_form(std::string_view spelling) const {
  const auto is_spelled = [](char wanted, char found) {
    return wanted == found || (wanted == '.' && found == kMember) || ((wanted == '.' || wanted == ' ') && found == '_');
  };
  if (spelling.size() < folded_.size() || !std::equal(folded_.begin(), folded_.end(), spelling.begin(), is_spelled)) {
    return Relation::none;
  }
  if (spelling.size() == folded_.size()) return Relation::same;
  return spelling[folded_.size()] == kMember ? Relation::nested : Relation::none;
}

Relation ParamName::relation_to_json(std::span<const JsonStep> path) const {
  std::string_view rest = folded_;
  bool in_array = false;
  for (const JsonStep& step : path) {
    if (rest.empty()) return Relation::none;
    if (step.is_index()) {
      in_array |= !take_key(rest, Decimal(step.index));
    } else if (!take_key(rest, step.key)) {
      return Relation::none;
    }
  }
  if (!rest.empty()) return Relation::none;
  return in_array ? Relation::nested : Relation::same;
}

void spell_form_name(std::string_view decoded, std::string& spelling) {
  fold(before(decoded, '\0'), spelling);
  const std::size_t last_close = spelling.rfind(']');
  std::size_t size = 0;
  for (std::size_t at = 0; at < spelling.size(); ++at) {
    const char c = spelling[at];
    const bool opens_member = c == '[' && last_close != npos && at < last_close;
    if (c == ']' || (c == '[' && size == 0)) continue;
    spelling[size++] = opens_member ? kMember : c == '.' || c == ' ' || c == '[' ? '_' : c;
  }
  spelling.resize(size);
}

}  // namespace stile
