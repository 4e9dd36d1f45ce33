#include "rules/plan.hpp"

#include "rules/keys/record_name.hpp"

namespace stile {
namespace {

bool all_hold(const std::vector<Condition>& conditions, Values values) {
  return std::equal(conditions.begin(), conditions.end(), values.begin(),
                    [](const Condition& condition, const Value* value) { return condition.holds(*value); });
}

const Value* first_with_problem(Values values) {
  const auto found = std::ranges::find_if(values, [](const Value* value) { return !value->problem.empty(); });
  return found == values.end() ? nullptr : *found;
}

Tally tally_before_redis(const Check& check, bool has_bad_key) {
  const bool is_deny = check.kind().step == Step::deny;
  if (has_bad_key || (is_deny && check.is_applied))
    return check.rule->is_shadow ? Tally::shadow_refused : Tally::refused;
  return is_deny ? Tally::allowed : Tally::none;
}

void prepare_admit(Check& check, Chance& chance) {
  Op& op = check.admit;
  op.rule = check.rule;
  op.record = check.rule->record_prefix;
  append_stored(op.record, check.key());
  op.argument.clear();
  check.kind().write_argument(check.inputs(), chance, op.argument);
}

}  // namespace

std::string_view name_of(Tally tally) {
  constexpr std::array<std::string_view, 5> kNames{"none", "allowed", "refused", "shadow_refused", "store_down"};
  return kNames.at(static_cast<std::size_t>(tally));
}

Refusal Check::refusal() const {
  Refusal refusal = kind().refusal(admit.answer);
  refusal.rule = rule->name;
  refusal.custom = if_set(rule->refuse);
  return refusal;
}

void Plan::clear() {
  keys_.clear();
  matches_.clear();
  segments_.clear();
  checks_.clear();
  keyed_path_ = nullptr;
  body_need_ = BodyNeed::none;
  is_enforced_ = false;
}

void Plan::match(const Config& config, const Request& request) {
  max_body_ = config.max_body;
  const bool is_preflight = request.is_preflight();
  config.rule_index.find(request, paths_, [&](const ScopeIndex::Entry& entry, Segments segments) {
    const Rule& rule = config.rules[entry.id];
    if (std::ranges::any_of(entry.path->segments, &PathPattern::Segment::is_placeholder)) keyed_path_ = entry.path;
    if (!rule.scope.has_method_of(request)) {
      // A preflight names the method of the request that is to follow.
      if (!is_preflight || !rule.scope.has_method(header_value(request.headers, "Access-Control-Request-Method")))
        return;
    }
    is_enforced_ |= !rule.is_shadow;
    // A preflight is never counted, but what a `deny` rule closes stays closed.
    if (is_preflight && (rule.kind->step != Step::deny || rule.needs_body || !rule.scope.has_method_of(request) ||
                         std::ranges::any_of(rule.reads, &Key::is_secret))) {
      return;
    }
    add_match(rule, *entry.path, segments);
  });
  std::ranges::sort(matches_.items(), {}, [](const Check* check) { return check->rule->id; });
}

void Plan::add_match(const Rule& rule, const PathPattern& path, Segments segments) {
  const auto known = std::ranges::find(matches_.items(), &rule, &Check::rule);
  const bool is_new = known == matches_.items().end();
  Check& check = is_new ? matches_.add() : **known;
  if (is_new) {
    check.rule = &rule;
    check.tally = Tally::none;
    check.is_applied = check.is_decided = check.is_held = check.is_charged = check.owes_callout = false;
    check.outcome.reset();
    check.values.clear();
    for (const Key* key : rule.reads) {
      if (key->source == Source::segment) segments_.emplace_back(&check, &keys_.add(*key));
      check.values.push_back(key->source == Source::segment ? &segments_.back().second->value : &keys_.want(*key));
    }
    if (rule.needs_body)
      body_need_ = std::max(body_need_, rule.is_shadow ? BodyNeed::for_shadow_rules : BodyNeed::required);
  }
  for (const auto& [owner, reading] : segments_) {
    if (owner != &check) continue;
    const std::size_t position = path.position_of(reading->value.key->names[0].written());
    reading->add(
        {0, position + 1 == segments.size() ? without_format(segments[position]) : segments[position], false, {}});
  }
}

std::optional<Refusal> Plan::prepare(const Request& request, std::optional<std::string_view> body, Chance& chance) {
  const auto parses = [](const Check* check) { return std::ranges::any_of(check->rule->reads, &Key::needs_body); };
  const Body parsed(request.headers, body && std::ranges::any_of(matches(), parses) ? *body : "", max_body_);
  const auto must_parse = [&](const Check* check) { return !check->rule->is_shadow && parses(check); };
  if (parsed.is_too_large && std::ranges::any_of(matches(), must_parse)) return too_large_refusal();
  keys_.read(request, parsed);

  std::optional<Refusal> bad_key;
  std::optional<Refusal> denial;
  for (Check* check : matches()) {
    if (body ? parsed.is_too_large && parses(check) : check->rule->needs_body) continue;
    const Value* bad = nullptr;
    check->is_applied = applies(*check, request, bad);
    check->tally = tally_before_redis(*check, bad != nullptr);
    if (check->tally == Tally::none && check->is_applied) {
      prepare_admit(*check, chance);
      checks_.push_back(check);
    }
    if (check->tally != Tally::refused) continue;
    if (bad != nullptr && !bad_key) bad_key = refuse_key(*check, *bad);
    if (bad == nullptr && !denial) denial = check->refusal();
  }
  std::ranges::sort(checks_, {}, [](const Check* check) { return std::pair(check->kind().step, check->rule->id); });
  if (bad_key || denial) checks_.clear();
  return bad_key ? bad_key : denial;
}

bool Plan::applies(Check& check, const Request& request, const Value*& bad) {
  const Rule& rule = *check.rule;
  const std::size_t tested = rule.when.size() + rule.unless.size();
  const Values conditions = Values(check.values).first(tested);
  bad = first_with_problem(conditions);
  if (bad != nullptr || !all_hold(rule.when, conditions) ||
      (!rule.unless.empty() && all_hold(rule.unless, conditions.subspan(rule.when.size())))) {
    return false;
  }
  const std::span<const Value*> counted = std::span(check.values).subspan(tested);
  bad = first_with_problem(counted);
  const auto is_skipped = [](const Value* value) { return value->is_absent() && value->key->missing == Missing::skip; };
  if (bad != nullptr || std::ranges::any_of(counted, is_skipped)) return false;
  for (const Value*& value : counted) {
    if (!value->is_absent()) continue;
    if (value->key->missing == Missing::ip) value = &keys_.stand_in(*value->key, request.client);
    if (value->key->missing == Missing::refuse && bad == nullptr) bad = value;
  }
  return bad == nullptr;
}

Refusal Plan::refuse_key(const Check& check, const Value& value) {
  detail_ = concat("The ", value.key->label(), " ", value.is_absent() ? "is missing" : value.problem, ".");
  return {400, detail_, check.rule->name, {}, if_set(value.key->refuse)};
}

std::optional<std::size_t> Plan::route(const Config& config, const Request& request) {
  if (config.routes.size() == 1 && config.routes[0].scope.is_everything()) return 0;
  std::size_t first = npos;
  config.route_index.find(request, paths_,
                          [&](const ScopeIndex::Entry& entry, Segments) { first = std::min(first, entry.id); });
  return first == npos ? std::nullopt : std::optional(first);
}

}  // namespace stile
