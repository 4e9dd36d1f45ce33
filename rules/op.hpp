#pragma once

#include <array>
#include <string>

#include "rules/outcome.hpp"
#include "rules/time.hpp"

namespace stile {

struct Rule;

/// What engine.lua is asked to do with a record. script.cpp gives the Lua the same numbers.
enum class Action {
  admit = 1,
  peek,  ///< Answers as `admit` would, and writes nothing.
  inspect,
  forget,
  mark,
  renew,
  settle_undelivered,
  settle_success,
  settle_failure,
  settle_unknown,
};

constexpr Action settling(Outcome outcome) {
  return static_cast<Action>(static_cast<int>(Action::settle_undelivered) + static_cast<int>(outcome));
}

/// Whether a full Redis must refuse it. All else has to work then, or no lock could be released.
constexpr bool needs_room(Action action) { return action == Action::admit || action == Action::mark; }

struct Answer {
  enum class Result {
    pass,
    refuse,
    wait,
    failed,    ///< It did not run.
    in_doubt,  ///< It may have run.
  };
  Result result = Result::failed;
  bool is_repeat = false;           ///< The caller's own repeat, which is dealt with before anything is counted.
  bool is_taken = false;            ///< The charge or the claim was written.
  std::array<double, 3> numbers{};  ///< The kind's own, for an admit. Else the first tells if there was a record.
  std::string text;
  Instant at;  ///< By Redis's clock.

  [[nodiscard]] bool is_lost() const { return result == Result::failed || result == Result::in_doubt; }
  [[nodiscard]] bool is_replay() const { return is_repeat && !text.empty(); }
  [[nodiscard]] long number(std::size_t which) const { return static_cast<long>(numbers.at(which)); }
};

/// One action on one record: the unit that the store carries.
struct Op {
  const Rule* rule = nullptr;
  Action action = Action::admit;
  std::string record;
  std::string argument;
  Answer answer;
};

}  // namespace stile
