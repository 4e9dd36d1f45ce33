#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "rules/keys/key.hpp"

namespace stile {

/// Appends one value as it stands in a Redis key: escaped, or hashed if it is long or a credential.
void append_stored(std::string& out, const Value& value);

/// Appends a combination of values, separated by `:`.
void append_stored(std::string& out, std::span<const Value* const> values);

/// The value behind what `append_stored` wrote for one; nothing if that is a hash, a stand-in or a combination.
std::optional<std::string> plain_value(std::string_view stored);

/// Whether `append_stored` could have written this for that many values.
bool is_stored_form(std::string_view stored, std::size_t values);

/// The values as a log or the dashboard may show them.
std::string masked(std::span<const Value* const> values);

}  // namespace stile
