#pragma once

#include <cctz/time_zone.h>

#include <array>

#include "rules/config/setting.hpp"
#include "rules/kinds/kind.hpp"

namespace stile {

/// How a `quota` or `distinct` measures its spans.
class Window {
 public:
  explicit Window(RuleSource& source);

  /// Reads "3 per day". A calendar window takes only a span that the calendar has.
  [[nodiscard]] Allowance read_allowance(const Setting& setting) const;
  /// The six settings that window.lua takes.
  void write(const Allowance& allowance, Instant now, std::vector<double>& settings) const;

  [[nodiscard]] bool slides() const { return type_ == Type::sliding; }
  /// A letter for the record's tag, so that a new type starts afresh.
  [[nodiscard]] char letter() const { return "sfc"[static_cast<int>(type_)]; }
  [[nodiscard]] std::string in_words() const;

 private:
  enum class Type { sliding, fixed, calendar };
  Type type_;
  cctz::time_zone zone_;
};

/// The start of the calendar window that holds `now`, and the start of the next.
std::array<Instant, 2> calendar_window(const Allowance& allowance, const cctz::time_zone& zone, Instant now);

}  // namespace stile
