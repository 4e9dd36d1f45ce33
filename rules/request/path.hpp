#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rules/function_ref.hpp"

namespace stile {

/// A path's segments: decoded, trimmed, and without `;params` or empty ones.
using Segments = std::span<const std::string_view>;

/// Reads a path in every way that some app routes it. Keeps its memory between paths.
class PathReader {
 public:
  /// Calls `visit` once per reading. An ordinary path has one. The segments last until `visit` returns.
  void read(std::string_view path, FunctionRef<void(Segments)> visit);

 private:
  void split(std::string_view path, unsigned liberties);
  void add(std::string_view written, unsigned liberties);

  std::string decoded_;
  std::vector<std::string_view> segments_;
};

/// A path as a rule writes it: `/users/{name}/invite`.
struct PathPattern {
  struct Segment {
    std::string text;  ///< Folded, or the placeholder's name.
    bool is_placeholder = false;
    bool operator==(const Segment&) const = default;
  };
  std::string written;
  std::vector<Segment> segments;

  static PathPattern parse(std::string_view written);
  /// Where `{name}` stands, or npos.
  [[nodiscard]] std::size_t position_of(std::string_view name) const;
  /// Whether every path that `other` matches is this one or below it.
  [[nodiscard]] bool covers(const PathPattern& other) const;
};

/// "7.json" as "7": Rails and Spring read a last segment's extension as the reply's format.
std::string_view without_format(std::string_view segment);

}  // namespace stile
