#include "rules/kinds/limit.hpp"

#include "rules/config/readers.hpp"
#include "rules/text/json_writer.hpp"

namespace stile {

Limit::Limit(RuleSource& source) {
  step = Step::limits;
  read_key_and_outcomes(source, KeyIs::optional);
  read_if_store_down(source);
  const Setting setting = source.section["charge"];
  charge_ = setting.choice({"attempt", "success", "failure"}, Charge::attempt);
  if (charge_ == Charge::failure && !source.rule.judge.is_stated()) {
    setting.error("'charge: failure' needs 'success' or 'failure', since many apps report a failure with status 200");
  }
}

void Limit::read_ban(Section& section) {
  const Setting ban = section["ban"];
  const Setting restarts = section["ban_restarts"];
  ban_ = ban.duration(0ms);
  ban_restarts_ = restarts.flag();
  if (ban_restarts_ && !ban) restarts.error("'ban_restarts' needs a 'ban'");
  refusal_is_lasting = charge_ == Charge::attempt && !ban_restarts_;
}

void Limit::write_ban(std::vector<double>& settings) const {
  settings.insert(settings.end(), {to_number(ban_), ban_restarts_ ? 1.0 : 0.0});
}

std::string Limit::charge_and_ban_in_words() const {
  std::string words = charge_ == Charge::success   ? ", not counting failures"
                      : charge_ == Charge::failure ? ", not counting successes"
                                                   : "";
  if (ban_ > 0ms)
    append(words, "; a refusal bans for ", in_words(ban_), ban_restarts_ ? ", and each attempt restarts the ban" : "");
  return words;
}

Refusal Limit::refusal(const Answer& answer) const {
  return {429, "There have been too many requests.", {}, Duration(answer.number(2))};
}

bool Limit::settles(Outcome outcome) const {
  return outcome == Outcome::undelivered || (outcome == Outcome::failure && charge_ == Charge::success) ||
         (outcome == Outcome::success && charge_ == Charge::failure);
}

State Limit::state(std::span<const double> numbers, JsonWriter& json) const {
  const Duration ban = to_duration(numbers[0]);
  const auto limit = static_cast<long>(numbers[1]);
  const auto used = static_cast<long>(numbers[2]);
  const Duration reset = used > 0 ? to_duration(numbers[3]) : 0ms;
  json.field("used", used).field("limit", limit).field("remaining", std::max(0L, limit - used));
  json.field("reset_in", whole_seconds(reset)).field("banned_for", whole_seconds(ban));
  std::string words = concat(Decimal(used), " of ", Decimal(limit), " used");
  if (used > 0) append(words, ", with more free in ", roughly(reset));
  if (ban > 0ms) append(words, "; banned for another ", roughly(ban));
  return {ban > 0ms || numbers[4] != 0, words};
}

}  // namespace stile
