#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace stile {

constexpr std::size_t npos = std::string_view::npos;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }
constexpr bool is_letter(char c) { return to_lower(c) >= 'a' && to_lower(c) <= 'z'; }
constexpr bool is_high(char c) { return static_cast<unsigned char>(c) >= 0x80; }
constexpr bool is_blank(char c) { return static_cast<unsigned char>(c) <= ' '; }
constexpr bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == 0x7f; }

/// A set of bytes that is tested with one lookup.
class ByteSet {
 public:
  constexpr explicit ByteSet(std::string_view members) {
    for (const char c : members) members_[static_cast<unsigned char>(c)] = true;
  }
  static constexpr ByteSet alphanumeric_and(std::string_view others) {
    ByteSet set(others);
    for (char c = '0'; c <= 'z'; ++c) set.members_[static_cast<unsigned char>(c)] |= is_digit(c) || is_letter(c);
    return set;
  }
  [[nodiscard]] constexpr bool has(char c) const { return members_[static_cast<unsigned char>(c)]; }
  [[nodiscard]] bool has_all(std::string_view text) const {
    return std::all_of(text.begin(), text.end(), [this](char c) { return has(c); });
  }
  [[nodiscard]] bool has_any(std::string_view text) const {
    return std::any_of(text.begin(), text.end(), [this](char c) { return has(c); });
  }

 private:
  std::array<bool, 256> members_{};
};

inline constexpr ByteSet kTokenBytes = ByteSet::alphanumeric_and("!#$%&'*+-.^_`|~");
inline bool is_token(std::string_view text) { return !text.empty() && kTokenBytes.has_all(text); }
inline bool is_ascii(std::string_view text) {
  return std::none_of(text.begin(), text.end(), [](char c) { return is_high(c); });
}
inline bool is_digits(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), is_digit);
}

inline bool contains(std::string_view text, char c) { return text.find(c) != npos; }

/// Unlike string_view::find, takes linear time on any input.
inline std::size_t find_text(std::string_view text, std::string_view part) {
  if (text.empty()) return npos;
  const void* found = memmem(text.data(), text.size(), part.data(), part.size());
  return found == nullptr ? npos : static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
}
inline bool contains(std::string_view text, std::string_view part) { return find_text(text, part) != npos; }

constexpr bool iequals(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a == b || std::equal(a.begin(), a.end(), b.begin(),
                                                       [](char x, char y) { return to_lower(x) == to_lower(y); }));
}
constexpr bool istarts_with(std::string_view text, std::string_view start) {
  return iequals(text.substr(0, start.size()), start);
}

inline std::string lowered(std::string_view text) {
  std::string lower(text);
  std::transform(lower.begin(), lower.end(), lower.begin(), to_lower);
  return lower;
}

inline std::string uppered(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = is_letter(c) ? static_cast<char>(to_lower(c) - ('a' - 'A')) : c;
  return upper;
}

/// Drops spaces and control characters from both ends, as the most eager app does.
constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

constexpr std::string_view before(std::string_view text, char end) { return text.substr(0, text.find(end)); }

constexpr std::string_view unquoted(std::string_view text) {
  return text.size() >= 2 && text.front() == '"' && text.back() == '"' ? text.substr(1, text.size() - 2) : text;
}

constexpr std::string_view without_bom(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

/// Removes the text up to and including the first `separator` from `rest`, and returns it without the separator.
constexpr std::string_view take_until(std::string_view& rest, char separator) {
  const std::string_view piece = before(rest, separator);
  rest.remove_prefix(std::min(rest.size(), piece.size() + 1));
  return piece;
}

/// Whether a comma-separated header value has this member.
constexpr bool lists(std::string_view list, std::string_view member) {
  while (!list.empty()) {
    if (iequals(trim(take_until(list, ',')), member)) return true;
  }
  return false;
}

/// Decimal digits only: no sign, spaces or other base.
inline std::optional<long> parse_whole(std::string_view text) {
  long number = 0;
  if (!is_digits(text) || std::from_chars(text.begin(), text.end(), number).ec != std::errc()) return std::nullopt;
  return number;
}

/// Lets a map with string keys be searched by view.
struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;
};

}  // namespace stile
