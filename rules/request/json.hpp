#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "rules/function_ref.hpp"

namespace stile {

constexpr std::size_t kDeepestJson = 128;

enum class JsonType { null, boolean, number, string, broken_string, array, object };

/// One step down: into an object by `key`, or into an array by `index`.
struct JsonStep {
  std::string_view key;
  long index = -1;
  [[nodiscard]] bool is_index() const { return index >= 0; }
};

struct JsonValue {
  std::span<const JsonStep> path;
  JsonType type;
  /// A string's decoded text; any other scalar as it was written, so that no number loses digits.
  std::string_view text;
};

enum class JsonResult { valid, invalid, too_deep };

/// Visits every value in document order, a container before its members. Repeated keys are all visited.
JsonResult read_json(std::string_view text, FunctionRef<void(const JsonValue&)> visit);

bool is_json_number(std::string_view text);

}  // namespace stile
