#pragma once

#include <vector>

#include "rules/plan.hpp"

namespace stile {

struct Verdict {
  enum class Type { admit, refuse, replay, wait, store_down };
  Type type = Type::admit;
  const Check* by = nullptr;
  Step step = Step::deny;
  std::optional<Duration> retry_after = {};

  [[nodiscard]] Refusal refusal(const Config& config) const;
};

/// Whether stile's own takes its place in a reply under a quota.
constexpr bool is_quota_header(std::string_view name) {
  return to_lower(name[0]) == 'r' && lists("RateLimit-Limit,RateLimit-Remaining,RateLimit-Reset", name);
}

/// Takes a plan's checks through Redis's answers to a verdict, and their outcomes to what is settled: steps 4 to 7 of a
/// request's life. It says which ops to run; the caller runs them.
class Trial {
 public:
  /// If a request's records may lie on different servers, it goes `step_by_step`.
  void start(std::span<Check* const> checks, bool step_by_step, Action action = Action::admit);

  /// The ops to run next, as one request; none once there is a verdict. Their answers are read on the next call.
  std::span<Op* const> next_ops();
  /// A rule whose `wait` is no longer than `waited` refuses.
  Verdict verdict(Duration waited);
  /// After a verdict to wait.
  void try_again();

  /// The ops that give back what must not stay taken after this verdict, if it is not to admit.
  std::span<Op* const> undo(const Verdict& verdict);
  /// The ops that record one outcome for every rule that has none yet, and release all that is held.
  std::span<Op* const> settle_all(Outcome outcome);
  /// The ops that record what this much of the reply decides. An `overruling` outcome is every rule's.
  std::span<Op* const> settle_by(AppReply& reply, std::optional<Outcome> overruling = {});

  void add_effects(Effects& effects) const;
  /// Until its callout is tried, a rule has failed whatever the app says.
  void note_callout(const Rule& rule) const;
  [[nodiscard]] bool holds_anything() const { return std::ranges::any_of(checks_, &Check::is_held); }
  /// Whether an outcome that matters is still open.
  [[nodiscard]] bool awaits_outcome() const;
  /// Whether the reply's body is needed, to judge it or to replay it.
  [[nodiscard]] bool needs_reply_body() const { return judges_body_ || keeps_reply_; }
  /// Whether the app must not use a Content-Encoding that cannot be undone.
  [[nodiscard]] bool needs_readable_reply() const { return needs_readable_reply_; }
  /// Appends the RateLimit headers of the quota with the least left, if there is one.
  void append_quota_headers(std::string& lines) const;

 private:
  void read_answers();
  void add_settlement(Check& check, Outcome outcome, std::string_view extra);
  [[nodiscard]] bool is_stopped() const;

  std::span<Check* const> checks_;
  std::vector<Check*> asked_;
  Check* repeat_ = nullptr;
  std::vector<Op*> ops_;
  Action action_ = Action::admit;
  bool step_by_step_ = false;
  bool has_peeked_ = false;
  bool judges_body_ = false;
  bool keeps_reply_ = false;
  bool needs_readable_reply_ = false;
};

}  // namespace stile
