#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "rules/time.hpp"

namespace stile {

/// "500ms", "60s", "10 minutes". From one millisecond, or zero, to ten years.
std::optional<Duration> parse_duration(std::string_view text);

/// "3 per 24h", "5 per 10 minutes", "1 per month".
struct Allowance {
  long count = 0;
  Duration span{};
  bool is_in_months = false;

  static std::optional<Allowance> parse(std::string_view text);
  [[nodiscard]] std::string in_words() const;
};

/// "16MiB", "500kB", "1024".
std::optional<std::size_t> parse_size(std::string_view text);

}  // namespace stile
