#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "rules/text/ascii.hpp"

namespace stile {

struct Blank {
  std::string_view name;  ///< With its braces.
  std::string_view value;
};

/// Appends `text` with its blanks filled in. What is filled in is not searched again.
inline void fill(std::string_view text, std::initializer_list<Blank> blanks, std::string& out) {
  for (std::size_t brace = text.find('{'); brace != npos; brace = text.find('{')) {
    out += text.substr(0, brace);
    text.remove_prefix(brace);
    const auto* blank = std::ranges::find_if(blanks, [&](const Blank& each) { return text.starts_with(each.name); });
    out += blank == blanks.end() ? "{" : blank->value;
    text.remove_prefix(blank == blanks.end() ? 1 : blank->name.size());
  }
  out += text;
}

}  // namespace stile
