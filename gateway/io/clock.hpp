#pragma once

#include <chrono>

#include "rules/time.hpp"

namespace stile {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;

inline Instant wall_clock() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

}  // namespace stile
