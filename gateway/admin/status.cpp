#include <numeric>

#include "gateway/admin/host.hpp"
#include "rules/text/json_writer.hpp"

namespace stile {
namespace {

constexpr std::size_t kMostRefusedShown = 10;

void write_rule(const Rule& rule, const Stats& stats, JsonWriter& json) {
  const auto found = stats.rules.find(rule.name);
  json.begin_object().field("name", rule.name).field("kind", rule.type->name).field("shadow", rule.is_shadow);
  json.field("sentence", rule.sentence());
  for (const Tally tally : kReportedTallies) {
    json.field(name_of(tally),
               found == stats.rules.end() ? 0 : found->second.by_tally[static_cast<std::size_t>(tally)]);
  }
  json.end_object();
}

}  // namespace

std::string status_json(const AdminHost& host, const Stats& stats, const StoreHealth& store) {
  std::string text;
  JsonWriter json(text);
  json.begin_object().field("version", STILE_VERSION).field("ready", host.is_ready());
  json.field("uptime_ms", std::chrono::floor<Duration>(Clock::now() - host.started_at).count());
  json.field("requests", std::reduce(stats.replies_by_class.begin(), stats.replies_by_class.end()));
  json.field("connections", stats.connections_open);
  json.key("store").begin_object().field("up", store.is_up).field("problem", store.problem).end_object();
  json.key("upstreams").begin_array();
  for (const auto& [origin, problem] : stats.upstream_problems) {
    json.begin_object().field("url", origin).field("up", problem.empty()).field("problem", problem).end_object();
  }
  json.end_array().key("rules").begin_array();
  for (const Rule& rule : host.setup().config->rules) write_rule(rule, stats, json);
  json.end_array().key("most_refused").begin_array();
  for (const MostRefused::Entry& entry : stats.most_refused.top(kMostRefusedShown)) {
    json.begin_object()
        .field("rule", entry.rule)
        .field("key", entry.masked_key)
        .field("count", entry.count)
        .end_object();
  }
  json.end_array().end_object();
  return text;
}

}  // namespace stile
