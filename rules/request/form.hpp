#pragma once

#include <string_view>

#include "rules/function_ref.hpp"

namespace stile {

/// A field of a query or URL-encoded form, still encoded.
struct FormField {
  std::string_view name;
  std::string_view value;
  /// Only an app that also splits at `;` sees this field.
  bool behind_semicolon = false;
};

void read_form(std::string_view text, FunctionRef<void(const FormField&)> visit);

}  // namespace stile
