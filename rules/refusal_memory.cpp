#include "rules/refusal_memory.hpp"

namespace stile {
namespace {

constexpr std::size_t kSlots = 16384;
constexpr Duration kLongestRemembered = 1s;

}  // namespace

std::size_t RefusalMemory::slot_of(const Check& check) { return std::hash<std::string>()(check.admit.record) % kSlots; }

void RefusalMemory::remember(std::span<Check* const> checks, Time asked_at) {
  for (const Check* check : checks) {
    if (check->tally != Tally::refused || !check->kind().refusal_is_lasting) continue;
    slots_.resize(kSlots);
    Slot& slot = slots_[slot_of(*check)];
    slot.record = check->admit.record;
    slot.numbers = check->admit.answer.numbers;
    slot.asked_at = asked_at;
    // Redis rounds its clock down to a millisecond.
    slot.until = asked_at + std::min(kLongestRemembered, Duration(check->admit.answer.number(2)) - 1ms);
    latest_until_ = std::max(latest_until_, slot.until);
  }
}

void RefusalMemory::recall(std::span<Check* const> checks, Time now) const {
  // A caller's own repeat gets its reply even when it is over a limit, and only Redis knows a repeat.
  if (now >= latest_until_ || std::ranges::any_of(checks, [](const Check* check) { return check->kind().replays; }))
    return;
  for (Check* check : checks) {
    if (!check->kind().refusal_is_lasting) continue;
    const Slot& slot = slots_[slot_of(*check)];
    if (now >= slot.until || slot.record != check->admit.record) continue;
    Answer& answer = check->admit.answer;
    answer.result = Answer::Result::refuse;
    answer.is_repeat = answer.is_taken = false;
    answer.numbers = slot.numbers;
    answer.numbers[2] -= to_number(std::chrono::floor<Duration>(now - slot.asked_at));
    check->is_decided = true;
  }
}

}  // namespace stile
