#pragma once

#include <string_view>

#include "rules/function_ref.hpp"
#include "rules/request/body.hpp"
#include "rules/request/param_name.hpp"

namespace stile {

/// One place where a request gives a parameter.
struct Sighting {
  std::size_t name = 0;  ///< Its index among the names sought.
  std::string_view value;
  /// A JSON number with a fraction or an exponent, which each language turns into different text.
  bool is_inexact_number = false;
  /// Why it has no one value, as in "is ambiguous: ..."; empty if it has.
  std::string_view problem;
};

/// Finds these parameters in the query and the body, in one pass.
void find_params(std::span<const ParamName* const> names, std::string_view query, const Body& body,
                 FunctionRef<void(const Sighting&)> visit);

}  // namespace stile
