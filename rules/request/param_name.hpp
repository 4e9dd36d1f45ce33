#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rules/request/json.hpp"

namespace stile {

/// How a field of a request stands to a parameter.
enum class Relation {
  none,
  same,
  nested,  ///< It makes the parameter an array or an object, or puts it inside an array. Or it may, for some apps.
};

/// The name of a form field or a cookie. Keeps its memory between names.
class FormName {
 public:
  void read(std::string_view decoded);
  /// Most names need no decoding, and have one spelling. False for the others.
  bool read_if_plain(std::string_view encoded);

 private:
  friend class ParamName;

  std::string spelling_;  ///< The one that PHP, Rack and qs agree on.
  /// If its brackets are not as in `a[b][c]`, those three disagree, and this holds the words between the brackets.
  std::string loose_words_;
};

/// A parameter's name, which knows its spellings.
class ParamName {
 public:
  explicit ParamName(std::string_view written);

  [[nodiscard]] const std::string& written() const { return written_; }
  /// With dots for brackets.
  [[nodiscard]] std::string_view folded() const { return folded_; }
  /// The part after the last dot, folded.
  [[nodiscard]] std::string_view leaf() const { return folded().substr(folded_.rfind('.') + 1); }

  [[nodiscard]] Relation relation_to(const FormName& field) const;

 private:
  std::string written_;
  std::string folded_;
};

/// Follows a walk through a JSON document in search of one parameter. It looks at each step once, so that its time does
/// not depend on how deep a value lies.
class JsonSearch {
 public:
  explicit JsonSearch(const ParamName& name) : name_(name.folded()) {}

  /// Takes the paths in the order in which `read_json` visits them. All that lies below a value may be left out.
  Relation relation_to(std::span<const JsonStep> path);

 private:
  struct Level {
    std::string_view rest;  ///< Of the name.
    bool in_array = false;
  };

  std::string_view name_;
  std::vector<Level> levels_;  ///< For the open containers below the root that may hold the parameter.
};

}  // namespace stile
