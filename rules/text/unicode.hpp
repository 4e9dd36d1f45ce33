#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace stile {

bool is_utf8(std::string_view text);

/// Sets `out` to the one spelling of `text`: NFKC, case-folded and trimmed. Text that is not UTF-8, that piles more
/// marks on a letter than any script does, or that is over 64 KiB and not ASCII, is only trimmed and lowered as ASCII,
/// and gives false.
bool fold(std::string_view text, std::string& out);

/// Nothing if there is no such charset.
std::optional<std::string> to_utf8(std::string_view text, const std::string& charset);

/// Turns the digits and dashes of every script into ASCII ones.
std::string with_ascii_digits(std::string_view text);

/// "xn--bcher-kva.example" as "bücher.example". Empty if it is no valid name.
std::string unicode_domain(std::string_view domain);

}  // namespace stile
