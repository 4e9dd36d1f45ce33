#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <limits>

#include "gateway/admin/host.hpp"

namespace stile {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricType;

class Families {
 public:
  Families& begin(std::string name, MetricType type, std::string help) {
    all_.push_back({std::move(name), std::move(help), type, {}});
    return *this;
  }

  Families& sample(std::uint64_t count, std::vector<ClientMetric::Label> labels = {}) {
    ClientMetric& metric = all_.back().metric.emplace_back();
    metric.label = std::move(labels);
    metric.counter.value = metric.gauge.value = static_cast<double>(count);
    return *this;
  }

  void histogram(std::string name, std::string help, const Histogram& from) {
    begin(std::move(name), MetricType::Histogram, std::move(help));
    ClientMetric::Histogram& to = all_.back().metric.emplace_back().histogram;
    for (std::size_t at = 0; at < from.counts.size(); ++at) {
      const bool is_last = at == Histogram::kBoundsInMicroseconds.size();
      to.sample_count += from.counts[at];
      to.bucket.push_back({to.sample_count, is_last ? std::numeric_limits<double>::infinity()
                                                    : static_cast<double>(Histogram::kBoundsInMicroseconds[at]) / 1e6});
    }
    to.sample_sum = std::chrono::duration<double>(from.sum).count();
  }

  [[nodiscard]] std::string text() const { return prometheus::TextSerializer().Serialize(all_); }

 private:
  std::vector<prometheus::MetricFamily> all_;
};

void add_rules(const Config& config, const Stats& stats, Families& families) {
  const auto counts_of = [&](const Rule& rule) {
    return stats.rules.contains(rule.name) ? stats.rules.at(rule.name) : RuleCounts{};
  };
  families.begin("stile_rule_requests_total", MetricType::Counter, "Requests that a rule applied to, by its verdict.");
  for (const Rule& rule : config.rules) {
    for (const Tally tally : kReportedTallies) {
      families.sample(counts_of(rule).by_tally[static_cast<std::size_t>(tally)],
                      {{"rule", rule.name}, {"verdict", std::string(name_of(tally))}});
    }
  }
  families.begin("stile_rule_outcomes_total", MetricType::Counter, "Requests that a rule admitted, by their outcome.");
  for (const Rule& rule : config.rules) {
    for (const Outcome outcome : {Outcome::undelivered, Outcome::success, Outcome::failure, Outcome::unknown}) {
      families.sample(counts_of(rule).by_outcome[static_cast<std::size_t>(outcome)],
                      {{"rule", rule.name}, {"outcome", std::string(name_of(outcome))}});
    }
  }
}

}  // namespace

std::string metrics_text(const AdminHost& host, const Stats& stats, const StoreHealth& store) {
  Families families;
  families.begin("stile_build_info", MetricType::Gauge, "The running version.").sample(1, {{"version", STILE_VERSION}});
  families.begin("stile_requests_total", MetricType::Counter, "Requests, by the class of their reply's status.");
  for (std::size_t digit = 1; digit < stats.replies_by_class.size(); ++digit) {
    families.sample(stats.replies_by_class[digit], {{"status", std::to_string(digit) + "xx"}});
  }
  add_rules(*host.setup().config, stats, families);
  families.begin("stile_store_up", MetricType::Gauge, "1 if Redis is reachable and takes writes.")
      .sample(store.is_up ? 1 : 0);
  families.begin("stile_upstream_up", MetricType::Gauge, "0 if the last connection to an app or provider failed.");
  for (const auto& [origin, problem] : stats.upstream_problems)
    families.sample(problem.empty() ? 1 : 0, {{"upstream", origin}});
  families.histogram("stile_redis_duration_seconds", "A request's trips to Redis, with the time in the queue.",
                     stats.redis);
  families.histogram("stile_app_duration_seconds", "From asking the app to the head of its reply.", stats.app);
  families.begin("stile_connections_open", MetricType::Gauge, "Client connections.").sample(stats.connections_open);
  families.begin("stile_connections_total", MetricType::Counter, "Client connections accepted.")
      .sample(stats.connections_accepted);
  families.begin("stile_reloads_total", MetricType::Counter, "Reloads of the file.")
      .sample(host.reloads, {{"result", "ok"}})
      .sample(host.failed_reloads, {{"result", "failed"}});
  families
      .begin("stile_access_log_dropped_blocks_total", MetricType::Counter,
             "Blocks of lines dropped because the access log was stalled.")
      .sample(AccessSink::dropped());
  return families.text();
}

}  // namespace stile
