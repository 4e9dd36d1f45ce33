#include "gateway/operations/records.hpp"
#include "rules/keys/record_name.hpp"
#include "rules/text/json_writer.hpp"
#include "rules/text/percent.hpp"

namespace stile {
namespace {

// An address behind a large NAT can be part of very many combinations.
constexpr std::size_t kMostFound = 1000;

Op inspection_of(const Config& config, std::string_view name, std::span<const std::string> values, Spelling spelling) {
  Op op{&rule_named(config, name), Action::inspect, {}, {}, {}};
  if (const std::string problem = name_record(*op.rule, values, spelling, op.record); !problem.empty())
    throw Failure(problem);
  return op;
}

std::string heading_of(const Op& op) {
  const std::string values = printed_values(*op.rule, op.record);
  return concat(op.rule->name, values.empty() ? "" : " ", values, ": ");
}

State write_state(const Op& op, JsonWriter& json) {
  json.begin_object().field("rule", op.rule->name).field("value", printed_values(*op.rule, op.record));
  State state = state_of(op, json);
  json.field("summary", state.words).end_object();
  return state;
}

/// The typed value as this key would store it; empty if it cannot be one of its values.
std::string stored_part(const Key& key, std::string_view typed) {
  Value value;
  read_typed(key, typed, value);
  std::string part;
  if (value.problem.empty()) append_stored(part, value);
  return part;
}

bool has_part_at(std::string_view stored, std::size_t position, std::string_view part) {
  while (position-- > 0) take_until(stored, ':');
  return before(stored, ':') == part;
}

Task<> add_combinations(const Desk& desk, const Rule& rule, std::size_t position, std::string part,
                        std::vector<Op>& ops) {
  RecordScan scan(desk, concat(rule.record_prefix, "*", part, "*"));
  while (!scan.is_done() && ops.size() < kMostFound) {
    const std::vector<std::string> records = co_await scan.next();
    for (const std::string& record : records) {
      const bool is_new =
          std::ranges::none_of(ops, [&](const Op& op) { return op.rule == &rule && op.record == record; });
      if (is_new && has_part_at(std::string_view(record).substr(rule.record_prefix.size()), position, part)) {
        ops.push_back({&rule, Action::inspect, record, {}, {}});
      }
    }
  }
}

/// Only a list with one key decides by a value alone.
bool denies(const Rule& rule, std::string_view typed) {
  if (rule.kind->step != Step::deny || rule.when.size() + rule.unless.size() != 1) return false;
  const Condition& condition = rule.when.empty() ? rule.unless[0] : rule.when[0];
  const bool takes_any_text = condition.key().form == Form::text || condition.key().form == Form::exact;
  Value value;
  read_typed(condition.key(), typed, value);
  return value.problem.empty() &&
         (rule.when.empty() ? !takes_any_text && !condition.holds(value) : condition.holds(value));
}

}  // namespace

Task<Report> show(Desk desk, std::string rule, std::vector<std::string> values, Spelling spelling) {
  Op op = inspection_of(*desk.config, rule, values, spelling);
  co_await run_all(desk, std::span(&op, 1));
  Report report;
  JsonWriter json(report.json);
  report.text = concat(heading_of(op), write_state(op, json).words, "\n");
  co_return report;
}

Task<Report> reset(Desk desk, std::string rule, std::vector<std::string> values, Spelling spelling) {
  Op op = inspection_of(*desk.config, rule, values, spelling);
  op.action = Action::forget;
  co_await run_all(desk, std::span(&op, 1));
  const bool was_there = op.answer.number(0) != 0;
  Report report{concat(heading_of(op), was_there ? "forgotten\n" : "there was nothing to forget\n"), {}};
  JsonWriter(report.json)
      .begin_object()
      .field("rule", rule)
      .field("value", printed_values(*op.rule, op.record))
      .field("forgotten", was_there)
      .end_object();
  co_return report;
}

Task<Report> find(Desk desk, std::string value) {
  std::vector<Op> ops;
  for (const Rule& rule : desk.config->rules) {
    for (std::size_t position = 0; position < rule.key.size(); ++position) {
      const std::string part = stored_part(*rule.key[position], value);
      if (part.empty()) continue;
      if (rule.key.size() == 1) ops.push_back({&rule, Action::inspect, rule.record_prefix + part, {}, {}});
      if (rule.key.size() > 1) co_await add_combinations(desk, rule, position, part, ops);
    }
  }
  co_await run_all(desk, ops);

  Report report;
  JsonWriter json(report.json);
  json.begin_object().key("found").begin_array();
  for (const Op& op : ops) {
    if (state_of(op).holds_something) append(report.text, heading_of(op), write_state(op, json).words, "\n");
  }
  json.end_array().key("denied_by").begin_array();
  for (const Rule& rule : desk.config->rules) {
    if (!denies(rule, value)) continue;
    json.value(rule.name);
    append(report.text, rule.name, ": denies it\n");
  }
  json.end_array().end_object();
  if (report.text.empty()) report.text = "No rule holds anything on this value.\n";
  co_return report;
}

}  // namespace stile
