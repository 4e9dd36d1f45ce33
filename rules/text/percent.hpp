#pragma once

#include <string>
#include <string_view>

#include "rules/text/ascii.hpp"

namespace stile {

enum class Plus { kept, is_space };

/// Appends the decoded text. A malformed escape is copied as it stands, and gives false.
bool percent_decode(std::string_view text, Plus plus, std::string& out);

/// Appends `text` with every byte outside `plain` escaped.
void percent_encode(std::string_view text, const ByteSet& plain, std::string& out);

inline constexpr ByteSet kUnreserved = ByteSet::alphanumeric_and("-._~");

/// `text` with all but printable ASCII escaped, so that it is harmless in a header or on a terminal.
std::string printable(std::string_view text);

}  // namespace stile
