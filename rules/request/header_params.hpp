#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stile {

/// A header value of the shape `main; name=value; name="value"`.
struct HeaderParams {
  enum class Shape {
    bare,
    quoted,
    loose,  ///< With a space beside its `=`, or without one.
  };
  struct Param {
    std::string name;  ///< In lower case.
    std::string value;
    Shape shape;
  };
  std::string main;  ///< In lower case.
  std::vector<Param> params;

  /// Fails on what parsers disagree about: a repeated name, an open quote, text after a quote, a comma outside one.
  static std::optional<HeaderParams> parse(std::string_view text);
  [[nodiscard]] const std::string* find(std::string_view name) const;
};

enum class Charset {
  utf8,
  ascii_superset,  ///< ASCII text reads the same as in UTF-8; other text does not.
  foreign,
};
Charset charset_of(const HeaderParams& content_type);

}  // namespace stile
