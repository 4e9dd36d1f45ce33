#include <map>
#include <set>

#include "gateway/operations/records.hpp"

namespace stile {

Task<> export_claims(Desk desk, std::string rule_name, LineSink write) {
  const Rule& rule = rule_with_claims(*desk.config, rule_name);
  for (RecordScan scan(desk, rule.record_prefix + "*"); !scan.is_done();) {
    std::vector<std::string> records = co_await scan.next();
    std::vector<Op> ops;
    ops.reserve(records.size());
    for (std::string& record : records) ops.push_back({&rule, Action::inspect, std::move(record), {}, {}});
    co_await run_all(desk, ops);
    std::string lines;
    for (const Op& op : ops) {
      if (state_of(op).is_done) append(lines, printed_values(rule, op.record), "\n");
    }
    co_await write(std::move(lines));
  }
}

Task<std::vector<std::string>> find_stranded_claims(Desk desk) {
  constexpr int kMostPages = 50;
  constexpr int kMostSamplesPerRule = 20;
  std::set<std::string_view> known;
  for (const Rule& rule : desk.config->rules) known.insert(rule.record_prefix);
  std::map<std::string, int> samples;
  std::vector<std::string> stranded;
  const std::string start = desk.config->name_space + ":";
  RecordScan scan(desk, start + "*:*:*");
  for (int page = 0; page < kMostPages && !scan.is_done(); ++page) {
    const std::vector<std::string> records = co_await scan.next();
    for (const std::string& record : records) {
      std::string_view rest = std::string_view(record).substr(start.size());
      const std::string name(take_until(rest, ':'));
      take_until(rest, ':');
      if (known.contains(std::string_view(record).substr(0, record.size() - rest.size())) ||
          ++samples[name] > kMostSamplesPerRule)
        continue;
      const std::vector<std::string_view> words{"PTTL", record};
      const std::vector<std::string> left = co_await desk.store.command(words, slot_of(record), patience_of(desk));
      if (left.at(0) != "-1") continue;
      stranded.push_back(name);
      samples[name] = kMostSamplesPerRule;
    }
  }
  co_return stranded;
}

}  // namespace stile
