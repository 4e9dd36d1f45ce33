#pragma once

#include <chrono>
#include <vector>

#include "rules/plan.hpp"

namespace stile {

/// The refusals that may be repeated without asking Redis, so that a flood costs it one call a second for each key.
/// Its size is fixed: a key takes the place of whichever had the same slot.
class RefusalMemory {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// `asked_at` is from before the question went to Redis, so that no refusal outlasts its retry time.
  void remember(std::span<Check* const> checks, Time asked_at);
  /// Decides the checks whose refusal it has.
  void recall(std::span<Check* const> checks, Time now) const;

 private:
  struct Slot {
    std::string record;
    std::array<double, 3> numbers{};
    Time asked_at;
    Time until;
  };

  [[nodiscard]] static std::size_t slot_of(const Check& check);

  std::vector<Slot> slots_;
  Time latest_until_;
};

}  // namespace stile
