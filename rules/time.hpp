#pragma once

#include <chrono>
#include <string>

namespace stile {

using namespace std::chrono_literals;

using Duration = std::chrono::milliseconds;
using Instant = std::chrono::sys_time<Duration>;

inline long whole_seconds(Duration span) { return std::chrono::ceil<std::chrono::seconds>(span).count(); }

/// "90 seconds", "1 hour": the largest unit that divides the span.
std::string in_words(Duration span);

/// "3 h 59 min": rounded up, for a span that is running out.
std::string roughly(Duration span);

}  // namespace stile
