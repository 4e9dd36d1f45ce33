#include "gateway/operations/records.hpp"
#include "gateway/random.hpp"
#include "rules/keys/record_name.hpp"
#include "rules/text/json_writer.hpp"
#include "rules/text/percent.hpp"
#include "rules/verdict.hpp"

namespace stile {
namespace {

/// The request points into `question` and `headers`.
Request imagine(Question& question, const Config& config, std::vector<Header>& headers) {
  Request request;
  if (question.method.empty()) question.method = question.body ? "POST" : "GET";
  request.method = question.method;
  std::string_view target = before(question.url, '#');
  if (!target.starts_with('/')) {
    if (const std::size_t scheme = target.find("://"); scheme < target.find_first_of("/?"))
      target.remove_prefix(scheme + 3);
    request.host = target.substr(0, target.find_first_of("/?"));
    target.remove_prefix(request.host.size());
  }
  request.set_target(target);
  if (request.path.empty()) request.path = "/";

  for (std::string_view line : question.headers) {
    const bool has_colon = contains(line, ':');
    const std::string_view name = take_until(line, ':');
    if (!has_colon || !is_token(name)) throw Failure("a header must look like 'Name: value'");
    if (iequals(name, "Host")) {
      request.host = trim(line);
    } else {
      headers.push_back({name, trim(line)});
    }
  }
  // As curl -d does.
  if (question.body && header_value(headers, "Content-Type").empty())
    headers.push_back({"Content-Type", "application/x-www-form-urlencoded"});
  request.headers = headers;
  request.has_body = question.body && !question.body->empty();

  const auto peer = Address::parse(question.ip.empty() ? "127.0.0.1" : question.ip);
  if (!peer) throw Failure(concat("'", printable(question.ip), "' is not an IP address"));
  request.client = *peer;
  config.forwarding.look_behind_proxy(request);
  return request;
}

std::string shown(const Value& value) {
  if (!value.problem.empty()) return "(" + value.problem + ")";
  if (value.is_absent()) return "(absent)";
  std::string text = value.text;
  if (value.key->is_secret() && !value.is_stand_in) append_stored(text.erase(), value);
  std::ranges::replace_if(text, is_control, '?');
  return text;
}

std::string action_of(const Check& check, const Plan& plan, const Verdict& verdict) {
  const Answer& answer = check.admit.answer;
  const bool was_asked = std::ranges::count(plan.checks(), &check) > 0;
  if (&check == verdict.by && verdict.type == Verdict::Type::replay) return "would give the first reply again";
  if (&check == verdict.by && verdict.type == Verdict::Type::wait) return "would make it wait";
  switch (check.tally) {
    case Tally::none: return check.is_applied ? "would not be reached" : "does not apply";
    case Tally::store_down: return "cannot tell, since Redis is away";
    case Tally::shadow_refused: return "would refuse it, but is in shadow mode";
    case Tally::refused: {
      const auto retry = was_asked ? check.refusal().retry_after : std::nullopt;
      return retry ? "would refuse it for another " + roughly(*retry) : "would refuse it";
    }
    default:
      return check.kind().reports_quota
                 ? concat("would allow it, leaving ", Decimal(answer.number(1)), " of ", Decimal(answer.number(0)))
                 : "would allow it";
  }
}

void report_rule(const Check& check, const std::string& action, std::string& text, JsonWriter& json) {
  append(text, check.rule->name, ": ", action, "\n  ", check.rule->sentence(), "\n");
  json.begin_object().field("rule", check.rule->name).field("verdict", name_of(check.tally)).field("summary", action);
  json.key("keys").begin_object();
  std::vector<const Key*> listed;
  for (const Value* value : check.values) {
    if (value->key->name.empty() || std::ranges::count(listed, value->key) > 0) continue;
    listed.push_back(value->key);
    append(text, "  ", value->key->name, " = ", shown(*value), "\n");
    json.field(value->key->name, shown(*value));
  }
  json.end_object().end_object();
}

}  // namespace

Task<Report> explain(Desk desk, Question question) {
  const Config& config = *desk.config;
  std::vector<Header> headers;
  const Request request = imagine(question, config, headers);
  const std::string body = question.body.value_or("");
  Plan plan;
  Random random;
  plan.match(config, request);
  std::optional<Refusal> refusal = plan.prepare(request, body, random);
  if (body.size() > config.max_body && plan.body_need() == Plan::BodyNeed::required) refusal = too_large_refusal();

  Trial trial;
  trial.start(plan.checks(), false, Action::peek);
  co_await desk.store.run(trial.next_ops(), patience_of(desk));
  trial.next_ops();
  const Verdict verdict = trial.verdict(0ms);
  if (!refusal && (verdict.type == Verdict::Type::refuse || verdict.type == Verdict::Type::store_down))
    refusal = verdict.refusal(config);

  Report report;
  JsonWriter json(report.json);
  json.begin_object().key("rules").begin_array();
  for (const Check* check : plan.matches()) report_rule(*check, action_of(*check, plan, verdict), report.text, json);
  json.end_array();
  if (plan.matches().empty())
    report.text = request.is_preflight() ? "A CORS preflight is never counted.\n" : "No rule matches.\n";

  std::string result = plan.route(config, request) ? "It would be let through." : "It would get 404: no route matches.";
  if (verdict.type == Verdict::Type::wait) result = "It would wait.";
  if (verdict.type == Verdict::Type::replay) result = "It would get the first reply again.";
  if (refusal) {
    const int status = refusal->final_status();
    result = concat("It would be refused with status ", Decimal(status), ". ", refusal->detail);
    json.field("status", status).field("refused_by", refusal->rule);
  }
  json.field("allowed", !refusal && verdict.type == Verdict::Type::admit).field("summary", result).end_object();
  append(report.text, result, "\n");
  co_return report;
}

}  // namespace stile
