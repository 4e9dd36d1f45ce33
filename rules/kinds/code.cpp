#include "rules/kinds/code.hpp"

#include "rules/config/readers.hpp"
#include "rules/text/json_writer.hpp"

namespace stile {

CodeKind::CodeKind(RuleSource& source) {
  record_tag = "k1";
  read_key_and_outcomes(source, KeyIs::required);
  source.rule.accept = read_reply(source.section["accept"]);
  for (const char* name : {"mode", "if_store_down"}) {
    source.section.forbid(name, "does not apply to a code rule: a request would get through without its code");
  }
  for (const Key* key : source.rule.key) {
    if (key->missing != Missing::refuse) {
      source.section.whole().error(concat("key '", key->name,
                                          "' needs 'missing: refuse' here: a request could leave it out "
                                          "and get through without its code"));
    }
  }
}

const std::string& CodeKind::recipient(Values key) {
  const auto found = std::ranges::find_if(key, [](const Value* value) {
    return value->key->form == Form::phone || value->key->form == Form::email || value->key->form == Form::mailbox;
  });
  return (found == key.end() ? key.front() : *found)->text;
}

void CodeKind::write_settings(std::vector<double>& settings, Instant /*now*/) const {
  settings = {to_number(valid), static_cast<double>(tries), to_number(lease)};
}

Refusal CodeKind::refusal(const Answer& answer) const {
  enum Reason { wrong, held, locked };
  if (answer.number(0) == held) return {409, "This code is being used by another request."};
  if (answer.number(0) == locked) return {429, "There have been too many wrong codes.", {}, Duration(answer.number(1))};
  return {403, "The code is wrong, missing or no longer valid."};
}

State CodeKind::state(std::span<const double> numbers, JsonWriter& json) const {
  const Duration valid_for = to_duration(numbers[0]);
  const auto wrong = static_cast<long>(numbers[1]);
  const Duration locked_for = to_duration(numbers[2]);
  json.field("valid_for", whole_seconds(valid_for))
      .field("wrong_guesses", wrong)
      .field("locked_for", whole_seconds(locked_for));
  std::string words = valid_for > 0ms ? "a code is valid for another " + roughly(valid_for) : "no valid code";
  if (wrong > 0) append(words, "; ", Decimal(wrong), " of ", Decimal(tries), " wrong guesses");
  if (locked_for > 0ms) append(words, "; locked for another ", roughly(locked_for));
  return {valid_for > 0ms || wrong > 0, words};
}

}  // namespace stile
