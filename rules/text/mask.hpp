#pragma once

#include <string>
#include <string_view>

namespace stile {

/// Enough of a value to recognise it by, and too little to use: "+861…00", "ad…@example.com".
std::string masked(std::string_view value, bool is_email = false);

/// Appends a path fit for a log: printable, without `;params`, and with `*` for any segment that could be a phone
/// number or an email address.
void append_masked_path(std::string& out, std::string_view path);

}  // namespace stile
