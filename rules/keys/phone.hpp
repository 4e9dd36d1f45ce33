#pragma once

#include <string>
#include <string_view>

namespace stile {

/// Whether this is an upper-case region code that has a numbering plan, such as "CN".
bool is_phone_region(const std::string& region);

/// Sets `digits` to a typed number's digits, after its `+` if it has one. Fails on anything but digits and the
/// punctuation that people put between them.
bool phone_digits(std::string_view typed, std::string& digits);

/// Sets `e164` from the result of `phone_digits`, dialled in `region`. Fails unless the number is possible.
bool to_e164(const std::string& digits, const std::string& region, std::string& e164);

/// The same, always by libphonenumber's full parse: what `to_e164` is tested against.
bool to_e164_by_library(const std::string& digits, const std::string& region, std::string& e164);

bool is_phone_of_region(const std::string& e164, const std::string& region);

}  // namespace stile
