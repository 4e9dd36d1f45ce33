#include "rules/config/setting.hpp"

#include <numeric>

#include "rules/text/concat.hpp"

namespace stile {
namespace {

/// Edits from one name to another, where swapping two neighbours is one.
std::size_t distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older = std::exchange(old, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (to_lower(a[i - 1]) == to_lower(b[j - 1]) ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view name, std::span<const std::string_view> candidates) {
  constexpr std::size_t kLongestCompared = 64;
  name = name.substr(0, kLongestCompared);
  std::string_view nearest;
  std::size_t least = name.size() / 3 + 2;
  for (const std::string_view candidate : candidates) {
    const std::size_t edits = distance(name, candidate.substr(0, kLongestCompared));
    if (edits < least) std::tie(nearest, least) = std::pair(candidate, edits);
  }
  return nearest.empty() ? "" : concat("; did you mean '", nearest, "'?");
}

bool Setting::is_word(std::string_view word) const { return is(Node::Type::scalar) && iequals(node_->text, word); }

void Setting::error(std::string message) const {
  if (!is(Node::Type::broken)) findings_->errors.push_back({line_, std::move(message)});
}

void Setting::must_be(std::string_view what) const {
  error(concat("'", name_, "' must be ", what, is(Node::Type::scalar) ? concat(", not '", node_->text, "'") : ""));
}

std::optional<std::string> Setting::scalar() const {
  if (is(Node::Type::scalar)) return node_->text;
  if (is(Node::Type::null)) {
    error(concat("'", name_, "' has no value"));
  } else if (node_ != nullptr) {
    must_be(is(Node::Type::map) ? "one value, not a mapping; quote text that starts with '{'"
                                : "one value, not a list");
  }
  return std::nullopt;
}

bool Setting::flag(bool fallback) const { return choice<bool>({"false", "true"}, fallback); }

long Setting::whole(long least, long most, long fallback) const {
  const auto typed = scalar();
  if (!typed) return fallback;
  if (const auto number = parse_whole(*typed); number && *number >= least && *number <= most) return *number;
  must_be(concat("a whole number from ", Decimal(least), " to ", Decimal(most)));
  return fallback;
}

Duration Setting::duration(Duration fallback, Duration least) const {
  const auto typed = scalar();
  if (!typed) return fallback;
  const auto span = parse_duration(*typed);
  if (span && *span >= least) return *span;
  must_be(span ? "at least " + in_words(least) : "a duration such as 500ms, 60s, 10m, 24h or 7d (ten years at most)");
  return fallback;
}

std::size_t Setting::size(std::size_t least, std::size_t most, std::size_t fallback) const {
  const auto typed = scalar();
  if (!typed) return fallback;
  if (const auto bytes = parse_size(*typed); bytes && *bytes >= least && *bytes <= most) return *bytes;
  must_be(concat("a size such as 512KiB or 16MiB, from ", Decimal(least), " bytes to ", Decimal(most >> 30), "GiB"));
  return fallback;
}

Allowance Setting::allowance() const {
  const auto typed = scalar();
  const auto parsed = typed ? Allowance::parse(*typed) : std::nullopt;
  if (typed && !parsed) must_be("a count from 1 to 1000000000 and a span, such as '3 per 24h' or '5 per 10 minutes'");
  return parsed.value_or(Allowance{1, 24h});
}

std::optional<std::size_t> Setting::index_among(std::span<const std::string_view> names) const {
  const auto typed = scalar();
  if (!typed) return std::nullopt;
  const auto found = std::ranges::find_if(names, [&](std::string_view each) { return iequals(each, *typed); });
  if (found != names.end()) return found - names.begin();
  error(concat("'", name_, "' must be one of ", join(names, ", "), ", not '", *typed, "'", suggestion(*typed, names)));
  return std::nullopt;
}

std::vector<Setting> Setting::list(Empty empty) const {
  if (node_ == nullptr || (is(Node::Type::null) && empty == Empty::is_fine)) return {};
  if (!is(Node::Type::list)) return {*this};
  if (node_->items.empty() && empty == Empty::is_error) error(concat("'", name_, "' is an empty list"));
  std::vector<Setting> items;
  for (const Node& item : node_->items) items.emplace_back(&item, name_, line_, *findings_);
  return items;
}

std::vector<Setting> Setting::members() const {
  std::vector<Setting> found;
  if (is(Node::Type::map)) {
    for (const Node& item : node_->items) found.emplace_back(&item, item.name, line_, *findings_);
  } else if (node_ != nullptr && !is(Node::Type::null)) {
    error(concat("'", name_, "' must be a mapping of names to values"));
  }
  return found;
}

Section::Section(const Setting& setting, std::string sort)
    : whole_(setting), sort_(std::move(sort)), unread_(setting.members()) {}

Setting Section::operator[](std::string_view name) {
  known_.emplace_back(*whole_.findings().vocabulary[sort_].emplace(name).first);
  const auto found = std::ranges::find(unread_, name, &Setting::name);
  if (found == unread_.end()) return {nullptr, name, whole_.line(), whole_.findings()};
  Setting setting = *found;
  unread_.erase(found);
  return setting;
}

Setting Section::required(std::string_view name) {
  Setting setting = (*this)[name];
  if (!setting) whole_.error(concat("'", name, "' is required in '", whole_.name(), "'"));
  return setting;
}

bool Section::has(std::string_view name) const {
  return std::ranges::find(unread_, name, &Setting::name) != unread_.end();
}

void Section::forbid(std::string_view name, std::string_view why) {
  const auto found = std::ranges::find(unread_, name, &Setting::name);
  if (found == unread_.end()) return;
  found->error(concat("'", name, "' ", why));
  unread_.erase(found);
}

void Section::finish() {
  for (const Setting& setting : unread_) {
    const std::string nearest = suggestion(setting.name(), known_);
    whole_.findings().errors.push_back(
        {setting.line(), concat("unknown setting '", setting.name(), "' in '", whole_.name(), "'",
                                nearest.empty() ? "; it takes " + join(known_, ", ") : nearest)});
  }
  unread_.clear();
}

}  // namespace stile
