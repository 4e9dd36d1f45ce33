#include "rules/request/param_name.hpp"

#include "rules/text/concat.hpp"
#include "rules/text/unicode.hpp"

namespace stile {
namespace {

// In a spelling, this stands where a bracket opens a member. No name has it: names end at a NUL.
constexpr char kMember = '\0';

/// Removes `key` from the front of a dotted name, if it stands there.
bool take_key(std::string_view& name, std::string_view key) {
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

bool is_spelled(char wanted, char found) {
  return wanted == found || (wanted == '.' && found == kMember) || ((wanted == '.' || wanted == ' ') && found == '_');
}

bool has_loose_brackets(std::string_view name) {
  bool is_open = false;
  char last = 0;
  for (const char c : name) {
    if (c == (is_open ? '[' : ']') || (last == ']' && c != '[')) return true;
    is_open = c == '[' || (is_open && c != ']');
    last = c;
  }
  return is_open;
}

}  // namespace

bool FormName::read_if_plain(std::string_view encoded) {
  static constexpr ByteSet kPlain("abcdefghijklmnopqrstuvwxyz0123456789_-");
  if (!kPlain.has_all(encoded)) return false;
  spelling_ = encoded;
  loose_words_.clear();
  return true;
}

void FormName::read(std::string_view decoded) {
  // Spring reads `!name` as a default for `name`.
  fold(before(decoded.substr(decoded.starts_with('!') ? 1 : 0), '\0'), spelling_);
  loose_words_.clear();
  if (has_loose_brackets(spelling_)) {
    loose_words_ = spelling_.substr(std::min(spelling_.find_first_not_of("[]"), spelling_.size()));
    std::ranges::replace(loose_words_, ']', '[');
  }
  const std::size_t last_close = spelling_.rfind(']');
  std::size_t size = 0;
  for (std::size_t at = 0; at < spelling_.size(); ++at) {
    const char c = spelling_[at];
    const bool opens_member = c == '[' && last_close != npos && at < last_close;
    if (c == ']' || (c == '[' && size == 0)) continue;
    spelling_[size++] = opens_member ? kMember : c == '.' || c == ' ' || c == '[' ? '_' : c;
  }
  spelling_.resize(size);
}

ParamName::ParamName(std::string_view written) : written_(written) {
  fold(written, folded_);
  std::ranges::replace(folded_, '[', '.');
  std::erase(folded_, ']');
}

Relation ParamName::relation_to(const FormName& field) const {
  const std::string_view spelling = field.spelling_;
  if (std::ranges::equal(folded_, spelling.substr(0, folded_.size()), is_spelled)) {
    if (spelling.size() == folded_.size()) return Relation::same;
    if (spelling[folded_.size()] == kMember) return Relation::nested;
  }
  std::string_view words = field.loose_words_;
  if (words.empty() || before(words, '[') != before(folded_, '.')) return Relation::none;
  while (!words.empty()) {
    if (take_until(words, '[') == leaf()) return Relation::nested;
  }
  return Relation::none;
}

Relation JsonSearch::relation_to(std::span<const JsonStep> path) {
  if (path.empty() || path.size() > levels_.size() + 1) return Relation::none;
  levels_.resize(path.size() - 1);
  Level level = levels_.empty() ? Level{name_} : levels_.back();
  if (path.back().is_index()) {
    level.in_array |= !take_key(level.rest, Decimal(path.back().index));
  } else if (!take_key(level.rest, path.back().key)) {
    return Relation::none;
  }
  if (level.rest.empty()) return level.in_array ? Relation::nested : Relation::same;
  levels_.push_back(level);
  return Relation::none;
}

}  // namespace stile
