#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace stile {

struct Problem {
  int line = 0;
  std::string message;
};

/// All that is found while a file is read.
struct Findings {
  std::vector<Problem> errors;
  std::vector<Problem> warnings;
  /// The settings that the loader asked for, by the sort of mapping. Tests hold the schema and the docs against it.
  std::map<std::string, std::set<std::string>> vocabulary;
};

/// A YAML value as it was typed, with its aliases, merges and `${NAME}`s resolved.
struct Node {
  enum class Type { null, scalar, list, map, broken };
  Type type = Type::null;
  std::string name;  ///< Its key, if it stands in a mapping.
  int line = 1;
  std::string text;
  bool is_quoted = false;
  std::vector<Node> items;
};

using Environment = std::function<std::optional<std::string>(const std::string& name)>;

/// A node is `broken` if its error is already among the findings.
Node read_document(const std::string& text, const Environment& environment, Findings& findings);

}  // namespace stile
