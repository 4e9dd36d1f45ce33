#include "rules/time.hpp"

#include <array>

namespace stile {

std::string in_words(Duration span) {
  struct Unit {
    Duration length;
    const char* name;
  };
  constexpr std::array<Unit, 4> kUnits{{{24h, " day"}, {1h, " hour"}, {1min, " minute"}, {1s, " second"}}};
  for (const auto& [length, name] : kUnits) {
    if (span >= length && span % length == 0ms)
      return std::to_string(span / length) + name + (span > length ? "s" : "");
  }
  return std::to_string(span.count()) + " ms";
}

std::string roughly(Duration span) {
  const long seconds = whole_seconds(span);
  if (seconds < 120) return std::to_string(seconds) + " s";
  const long minutes = (seconds + 59) / 60;
  if (minutes < 60) return std::to_string(minutes) + " min";
  const long hours = (minutes + 59) / 60;
  if (hours > 48) return std::to_string(hours / 24) + " d " + std::to_string(hours % 24) + " h";
  return std::to_string(minutes / 60) + " h" + (minutes % 60 == 0 ? "" : " " + std::to_string(minutes % 60) + " min");
}

}  // namespace stile
