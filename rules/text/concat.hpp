#pragma once

#include <array>
#include <charconv>
#include <string>
#include <string_view>
#include <utility>

#include "rules/text/ascii.hpp"

namespace stile {

/// A number as text, without allocating.
class Decimal {
 public:
  template <class Number>
  explicit Decimal(Number number, int base = 10) {
    size_ = std::to_chars(digits_.begin(), digits_.end(), number, base).ptr - digits_.begin();
  }
  operator std::string_view() const { return {digits_.data(), size_}; }

 private:
  std::array<char, 20> digits_{};
  std::size_t size_ = 0;
};

/// Spares a literal its strlen.
template <class Piece>
constexpr std::string_view view_of(const Piece& piece) {
  if constexpr (std::is_array_v<Piece>) return {piece, sizeof piece - 1};
  return piece;
}

template <class... Pieces>
constexpr std::size_t total_size(const Pieces&... pieces) {
  return (view_of(pieces).size() + ...);
}

template <class... Pieces>
void copy_pieces(char* next, const Pieces&... pieces) {
  ((next += view_of(pieces).copy(next, npos)), ...);
}

template <class... Pieces>
void append(std::string& out, const Pieces&... pieces) {
  // One growth for all the pieces: this runs for every header and every Redis key.
  const std::size_t start = out.size();
  out.resize(start + total_size(pieces...));
  copy_pieces(out.data() + start, pieces...);
}

template <class... Pieces>
std::string concat(const Pieces&... pieces) {
  std::string out(total_size(pieces...), 0);
  copy_pieces(out.data(), pieces...);
  return out;
}

template <class Range>
std::string join(const Range& pieces, std::string_view separator) {
  std::string out;
  bool first = true;
  for (const auto& piece : pieces) append(out, std::exchange(first, false) ? "" : separator, piece);
  return out;
}

}  // namespace stile
