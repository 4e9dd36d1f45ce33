#include "rules/verdict.hpp"

#include "rules/script.hpp"

namespace stile {
namespace {

using Result = Answer::Result;

Step step_of(const Check& check) { return check.admit.answer.is_repeat ? Step::repeats : check.kind().step; }

bool objects(const Check& check) {
  if (!check.is_decided || check.rule->is_shadow) return false;
  const Answer& answer = check.admit.answer;
  return answer.is_lost() ? !check.rule->allows_if_store_down : answer.result != Result::pass;
}

Verdict::Type objection_of(const Check& check, Duration waited) {
  const Answer& answer = check.admit.answer;
  if (answer.is_lost()) return Verdict::Type::store_down;
  if (answer.result == Result::wait && waited < check.kind().wait) return Verdict::Type::wait;
  return answer.is_replay() ? Verdict::Type::replay : Verdict::Type::refuse;
}

/// Within a step, a known refusal says more than a lost answer, and either ends a wait.
int rank(Verdict::Type type) { return type == Verdict::Type::wait ? 2 : type == Verdict::Type::store_down ? 1 : 0; }

Tally tally_of(const Check& check) {
  const Answer& answer = check.admit.answer;
  if (answer.is_lost()) return Tally::store_down;
  if (answer.result == Result::pass || (answer.is_replay() && !check.rule->is_shadow)) return Tally::allowed;
  return check.rule->is_shadow ? Tally::shadow_refused : Tally::refused;
}

bool outcome_matters(const Check& check) {
  const Kind& kind = check.kind();
  return check.is_held && !kind.holds_until_reply_ends &&
         (kind.settles(Outcome::success) || kind.settles(Outcome::failure));
}

}  // namespace

Refusal Verdict::refusal(const Config& config) const {
  if (type == Type::store_down) {
    return {503, "The request cannot be checked right now.", by->rule->name, 2s, if_set(config.store_down)};
  }
  Refusal refusal = by->refusal();
  if (retry_after) refusal.retry_after = retry_after;
  return refusal;
}

void Trial::start(std::span<Check* const> checks, bool step_by_step, Action action) {
  checks_ = checks;
  asked_.clear();
  repeat_ = nullptr;
  action_ = action;
  step_by_step_ = step_by_step && checks.size() > 1;
  has_peeked_ = judges_body_ = keeps_reply_ = needs_readable_reply_ = false;
}

bool Trial::is_stopped() const {
  return std::ranges::any_of(checks_, [](const Check* check) { return objects(*check); });
}

std::span<Op* const> Trial::next_ops() {
  read_answers();
  ops_.clear();
  if (is_stopped()) return ops_;
  const auto ask = [&](Check* check, Action action) {
    check->admit.action = action;
    asked_.push_back(check);
    ops_.push_back(&check->admit);
  };
  if (step_by_step_ && !std::exchange(has_peeked_, true) && checks_[0]->kind().step == Step::limits) {
    // A caller's own repeat must be known before the limits are charged.
    for (Check* check : checks_) {
      if (check->kind().replays) ask(check, Action::peek);
    }
    if (!ops_.empty()) return ops_;
  }
  if (repeat_ != nullptr) {  // Asked again, and alone, so that its replay is counted.
    ask(std::exchange(repeat_, nullptr), action_);
    return ops_;
  }
  for (Check* check : checks_) {
    if (check->is_decided) continue;
    if (step_by_step_ && !asked_.empty() && check->kind().step != asked_[0]->kind().step) break;
    ask(check, action_);
  }
  return ops_;
}

void Trial::read_answers() {
  for (Check* check : asked_) {
    const Answer& answer = check->admit.answer;
    if (check->admit.action != action_) {
      if (answer.is_repeat) repeat_ = check;
      continue;
    }
    const Kind& kind = check->kind();
    const bool goes_on_unchecked = answer.is_lost() && (check->rule->allows_if_store_down || check->rule->is_shadow);
    check->is_decided = true;
    check->is_charged = answer.is_taken;
    check->is_held = answer.is_taken || (kind.is_guard() && (answer.result == Result::in_doubt || goes_on_unchecked));
    const bool judges_body = outcome_matters(*check) && check->rule->judge.reads_body();
    judges_body_ |= judges_body;
    needs_readable_reply_ |= judges_body && !check->rule->is_shadow;
    keeps_reply_ |= check->is_held && kind.replays && !check->rule->is_shadow;
  }
  asked_.clear();
}

Verdict Trial::verdict(Duration waited) {
  Verdict verdict;
  for (const Check* check : checks_) {
    if (!objects(*check)) continue;
    const Verdict::Type type = objection_of(*check, waited);
    if (verdict.by == nullptr || std::pair(step_of(*check), rank(type)) < std::pair(verdict.step, rank(verdict.type))) {
      verdict = {type, check, step_of(*check)};
    }
  }
  for (Check* check : checks_) {
    const bool was_reached =
        verdict.by == nullptr || step_of(*check) <= verdict.step || verdict.type == Verdict::Type::store_down;
    check->tally = check->is_decided && was_reached ? tally_of(*check) : Tally::none;
    if (verdict.step == Step::limits && check->tally == Tally::refused) {
      verdict.retry_after = std::max(verdict.retry_after, check->refusal().retry_after);
    }
  }
  return verdict;
}

void Trial::try_again() {
  has_peeked_ = false;
  const bool are_limits_charged = std::ranges::none_of(
      checks_, [](const Check* check) { return objects(*check) && step_of(*check) == Step::repeats; });
  for (Check* check : checks_) {
    check->is_decided &= check->kind().step == Step::limits && (are_limits_charged || check->is_held);
  }
}

void Trial::add_settlement(Check& check, Outcome outcome, std::string_view extra) {
  if (check.owes_callout && outcome != Outcome::undelivered) outcome = Outcome::failure;
  check.outcome = outcome;
  if (!std::exchange(check.is_held, false) || !check.kind().settles(outcome)) return;
  check.is_charged = false;
  check.settle.rule = check.rule;
  check.settle.action = settling(outcome);
  check.settle.record = check.admit.record;
  write_settlement(check.settle, check.admit.answer.at, check.admit.argument,
                   extra.empty() ? check.admit.answer.text : extra);
  ops_.push_back(&check.settle);
}

std::span<Op* const> Trial::undo(const Verdict& verdict) {
  ops_.clear();
  for (Check* check : checks_) {
    const bool is_limit = check->kind().step == Step::limits;
    if (!check->is_held || (is_limit && verdict.type == Verdict::Type::wait)) continue;
    const bool has_failed = is_limit && verdict.type == Verdict::Type::refuse && verdict.step > Step::limits;
    add_settlement(*check, has_failed ? Outcome::failure : Outcome::undelivered, {});
    check->outcome.reset();
  }
  return ops_;
}

std::span<Op* const> Trial::settle_all(Outcome outcome) {
  ops_.clear();
  for (Check* check : checks_) {
    if (check->is_held) add_settlement(*check, outcome, {});
  }
  return ops_;
}

std::span<Op* const> Trial::settle_by(AppReply& reply, std::optional<Outcome> overruling) {
  ops_.clear();
  for (Check* check : checks_) {
    const Kind& kind = check->kind();
    if (!check->is_held || (kind.holds_until_reply_ends && !reply.has_ended())) continue;
    const auto outcome = overruling ? overruling : check->rule->judge.outcome_of(reply);
    const bool keeps = kind.replays && !check->rule->is_shadow && outcome == Outcome::success;
    if (outcome && (!keeps || !reply.awaits_body())) add_settlement(*check, *outcome, keeps ? reply.stored() : "");
  }
  return ops_;
}

void Trial::add_effects(Effects& effects) const {
  effects.app_headers.clear();
  effects.callouts.clear();
  effects.accept = nullptr;
  for (Check* check : checks_) {
    check->kind().add_effects(*check->rule, check->key(), check->admit.answer, effects);
    check->owes_callout = !effects.callouts.empty() && effects.callouts.back().rule == check->rule;
    if (effects.accept == nullptr) effects.accept = if_set(check->rule->accept);
  }
}

void Trial::note_callout(const Rule& rule) const {
  (*std::ranges::find(checks_, &rule, &Check::rule))->owes_callout = false;
}

bool Trial::awaits_outcome() const {
  return std::ranges::any_of(checks_, [](const Check* check) { return outcome_matters(*check); });
}

void Trial::append_quota_headers(std::string& lines) const {
  const Answer* tightest = nullptr;
  long least = 0;
  for (const Check* check : checks_) {
    const Answer& answer = check->admit.answer;
    if (!check->is_decided || !check->kind().reports_quota || check->rule->is_shadow || answer.is_lost()) continue;
    const bool is_cleared = check->kind().success_clears && check->outcome == Outcome::success;
    const long left = is_cleared ? answer.number(0)
                                 : answer.number(1) + (answer.result == Result::pass && !check->is_charged ? 1 : 0);
    if (tightest == nullptr || left < least || (left == least && answer.number(2) > tightest->number(2))) {
      tightest = &answer;
      least = left;
    }
  }
  if (tightest == nullptr) return;
  append(lines, "RateLimit-Limit: ", Decimal(tightest->number(0)), "\r\nRateLimit-Remaining: ", Decimal(least),
         "\r\nRateLimit-Reset: ", Decimal(whole_seconds(Duration(tightest->number(2)))), "\r\n");
}

}  // namespace stile
