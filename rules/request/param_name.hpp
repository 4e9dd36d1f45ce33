#pragma once

#include <span>
#include <string>
#include <string_view>

#include "rules/request/json.hpp"

namespace stile {

/// How a field of a request stands to a parameter.
enum class Relation {
  none,
  same,
  nested,  ///< It makes the parameter an array or an object, or puts it inside an array.
};

/// A parameter's name, which knows its spellings.
class ParamName {
 public:
  explicit ParamName(std::string_view written);

  [[nodiscard]] const std::string& written() const { return written_; }
  /// The part after the last dot, folded.
  [[nodiscard]] std::string_view leaf() const { return std::string_view(folded_).substr(folded_.rfind('.') + 1); }

  /// `spelling` comes from `spell_form_name`.
  [[nodiscard]] Relation relation_to_form(std::string_view spelling) const;
  [[nodiscard]] Relation relation_to_json(std::span<const JsonStep> path) const;

 private:
  std::string written_;
  std::string folded_;
};

/// Sets `spelling` to a decoded form name in the one spelling that PHP, Rack and qs agree on.
void spell_form_name(std::string_view decoded, std::string& spelling);

}  // namespace stile
