#include "rules/time.hpp"

#include <array>

#include "rules/text/concat.hpp"

namespace stile {

std::string in_words(Duration span) {
  struct Unit {
    Duration length;
    const char* name;
  };
  constexpr std::array<Unit, 4> kUnits{{{24h, " day"}, {1h, " hour"}, {1min, " minute"}, {1s, " second"}}};
  for (const auto& [length, name] : kUnits) {
    if (span >= length && span % length == 0ms) return concat(Decimal(span / length), name, span > length ? "s" : "");
  }
  return concat(Decimal(span.count()), " ms");
}

std::string roughly(Duration span) {
  const long seconds = whole_seconds(span);
  if (seconds < 120) return concat(Decimal(seconds), " s");
  const long minutes = (seconds + 59) / 60;
  if (minutes < 60) return concat(Decimal(minutes), " min");
  const long hours = (minutes + 59) / 60;
  if (hours > 48) return concat(Decimal(hours / 24), " d ", Decimal(hours % 24), " h");
  return concat(Decimal(minutes / 60), " h", minutes % 60 == 0 ? "" : concat(" ", Decimal(minutes % 60), " min"));
}

}  // namespace stile
