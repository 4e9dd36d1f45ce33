#pragma once

#include <span>
#include <string>
#include <vector>

#include "rules/op.hpp"

namespace stile {

/// The Lua that runs in Redis: engine.lua with every kind's state machine.
std::string script_source(bool runs_when_full);

/// One call of the script: a batch of requests, each of which is atomic. Keeps its memory between calls.
class ScriptCall {
 public:
  /// The first argument: a deadline by Redis's clock, after which the call does nothing, and a test's own clock.
  /// Zero stands for none.
  using Clocks = std::array<char, 16>;
  static Clocks clocks(Instant deadline, Instant test_now = {});

  void clear();
  /// The ops must have one action, or else be independent of each other. `now` only has to be near Redis's.
  void add(std::span<Op* const> request, Instant now);

  [[nodiscard]] std::span<Op* const> ops() const { return ops_; }
  /// The call's keys.
  [[nodiscard]] std::span<const std::string_view> records() const { return records_; }
  /// What follows the keys and the clocks.
  std::span<const std::string_view> arguments();

  /// Gives each op its answer from the script's reply.
  void read_reply(std::span<const std::string> reply);
  void fail(Answer::Result result);

 private:
  using Job = std::pair<const Rule*, Action>;
  long number_of(std::string_view record);
  long number_of(const Job& job, Instant now);

  std::vector<Op*> ops_;
  std::vector<std::string_view> records_;
  std::wstring hashes_;
  std::vector<Job> jobs_;
  std::string program_;
  std::string settings_;
  std::vector<double> numbers_;
  std::vector<std::string_view> arguments_{2};
};

/// The numbers in the answer to an `inspect`.
std::vector<double> inspected_numbers(const Answer& answer);

/// A settlement's argument: when the admit ran, its argument, and what the kind needs of the outcome.
void write_settlement(Op& op, Instant admitted_at, std::string_view admit_argument, std::string_view extra);

}  // namespace stile
