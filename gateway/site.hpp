#pragma once

#include <map>

#include "gateway/observe/stats.hpp"
#include "gateway/setup.hpp"
#include "gateway/upstream/pool.hpp"
#include "rules/refusal_memory.hpp"

namespace stile {

/// A setup with one worker's state for it. A request holds the site that admitted it, so a reload never changes the
/// rules under its feet.
class Site {
 public:
  /// Takes over the connections of `previous`, which may be null.
  Site(Setup given, Loop& loop, Stats& stats, const Site* previous);

  Setup setup;
  const Config& config;
  std::vector<Pool> routes;
  std::map<const Url*, Pool> providers;
  std::map<std::string, std::shared_ptr<Member>> members;  ///< By origin.
  std::vector<RuleCounts*> counts;                         ///< By the rule's id.
  RefusalMemory refusals;

 private:
  Pool make_pool(std::span<const Url> urls, Loop& loop, const Site* previous);
};

}  // namespace stile
