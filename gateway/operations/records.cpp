#include "gateway/operations/records.hpp"

#include "rules/config/setting.hpp"
#include "rules/keys/record_name.hpp"
#include "rules/text/json_writer.hpp"
#include "rules/text/percent.hpp"

namespace stile {
namespace {

/// Whether a line with just this would be read back as the same value, by stile and by a spreadsheet.
bool prints_plainly(std::string_view value) {
  const bool is_formula = contains("=+-@\"'", value.front()) && !is_digits(value.substr(1));
  return !is_formula && trim(value) == value && without_bom(value) == value && !value.starts_with(kStoredPrefix) &&
         value.find_first_of(",;") == npos && std::ranges::none_of(value, is_control);
}

}  // namespace

const Rule& rule_named(const Config& config, std::string_view name) {
  const Rule* rule = config.find_rule(name);
  if (rule == nullptr) {
    std::vector<std::string_view> names;
    for (const Rule& each : config.rules) names.emplace_back(each.name);
    throw Failure(concat("there is no rule '", printable(name), "'", suggestion(name, names)));
  }
  if (rule->kind->step == Step::deny) throw Failure(concat("rule '", name, "' remembers nothing"));
  return *rule;
}

const Rule& rule_with_claims(const Config& config, std::string_view name) {
  const Rule& rule = rule_named(config, name);
  if (!rule.kind->keeps_claims)
    throw Failure(concat("rule '", name, "' is a '", rule.type->name, "' rule, which keeps no claims"));
  return rule;
}

void read_typed(const Key& key, std::string_view typed, Value& value) {
  value.reset(key);
  const auto address = key.missing == Missing::ip && key.form != Form::ip ? Address::parse(typed) : std::nullopt;
  if (address) {
    value.is_stand_in = true;
    return value.set_address(*address);
  }
  std::string decoded;
  if (key.source == Source::cookie) percent_decode(unquoted(typed), Plus::kept, decoded);
  normalise(key.source == Source::cookie ? decoded : typed, value);
  if (value.is_absent()) value.problem = "is empty";
}

std::string name_record(const Rule& rule, std::span<const std::string> typed, Spelling spelling, std::string& record) {
  record = rule.record_prefix;
  if (spelling == Spelling::clients_or_printed && typed.size() == 1 && typed[0].starts_with(kStoredPrefix)) {
    const std::string_view stored = std::string_view(typed[0]).substr(kStoredPrefix.size());
    record += stored;
    return is_stored_form(stored, rule.key.size()) ? "" : "the stored value is not one of this rule's";
  }
  if (typed.size() != rule.key.size()) {
    std::vector<std::string_view> names;
    for (const Key* key : rule.key) names.emplace_back(key->name);
    return concat("rule '", rule.name, "' ",
                  names.empty() ? "counts everyone together, and takes no value"
                                : "takes one value for each of: " + join(names, ", "));
  }
  Value value;
  for (std::size_t at = 0; at < typed.size(); ++at) {
    read_typed(*rule.key[at], typed[at], value);
    if (!value.problem.empty()) return concat("the value for '", rule.key[at]->name, "' ", value.problem);
    if (at > 0) record += ':';
    append_stored(record, value);
  }
  return {};
}

std::string printed_values(const Rule& rule, std::string_view record) {
  const std::string_view stored = record.substr(rule.record_prefix.size());
  const auto plain = plain_value(stored);
  const bool could_be_a_stand_in =
      plain && !rule.key.empty() && rule.key[0]->missing == Missing::ip && Address::parse(*plain);
  return plain && (plain->empty() || prints_plainly(*plain)) && !could_be_a_stand_in ? *plain
                                                                                     : concat(kStoredPrefix, stored);
}

Task<> run_all(const Desk& desk, std::span<Op> ops) {
  std::vector<Op*> pointers;
  pointers.reserve(ops.size());
  for (Op& op : ops) pointers.push_back(&op);
  co_await desk.store.run(pointers, patience_of(desk));
  if (std::ranges::any_of(ops, [](const Op& op) { return op.answer.is_lost(); })) {
    throw StoreFailure(desk.store.problem().empty() ? "a record is damaged; 'stile reset' forgets it"
                                                    : desk.store.problem());
  }
}

State state_of(const Op& inspected, JsonWriter& json) {
  return inspected.rule->kind->state(inspected_numbers(inspected.answer), json);
}

State state_of(const Op& inspected) {
  std::string unused;
  JsonWriter json(unused);
  return state_of(inspected, json.begin_object());
}

RecordScan::RecordScan(const Desk& desk, std::string pattern) : desk_(desk), pattern_(std::move(pattern)) {
  StoreHealth health = desk.store.store().health();
  if (health.shards.empty()) throw StoreFailure(health.problem);
  shards_ = std::move(health.shards);
}

Task<std::vector<std::string>> RecordScan::next() {
  const std::vector<std::string_view> words{"SCAN", cursor_, "MATCH", pattern_, "COUNT", "2000"};
  std::vector<std::string> reply = co_await desk_.store.command(words, shards_.back(), patience_of(desk_));
  cursor_ = reply.at(0);
  reply.erase(reply.begin());
  if (cursor_ == "0") shards_.pop_back();
  co_return reply;
}

}  // namespace stile
