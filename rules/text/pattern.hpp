#pragma once

#include <string_view>

#include "rules/text/ascii.hpp"

namespace stile {

/// Whether `text` is `pattern`, in which each `*` stands for anything.
inline bool matches_pattern(std::string_view pattern, std::string_view text) {
  if (!contains(pattern, '*')) return pattern == text;
  const std::string_view start = take_until(pattern, '*');
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  while (contains(pattern, '*')) {
    const std::string_view middle = take_until(pattern, '*');
    const std::size_t found = middle.empty() ? 0 : find_text(text, middle);
    if (found == npos) return false;
    text.remove_prefix(found + middle.size());
  }
  return text.ends_with(pattern);
}

}  // namespace stile
