#pragma once

#include <unordered_map>

#include "gateway/errands.hpp"
#include "gateway/observe/access_log.hpp"
#include "gateway/observe/stats.hpp"
#include "gateway/random.hpp"

namespace stile {

/// What the requests of one worker share. No other thread touches it.
struct Workbench {
  Workbench(Store& shared, Loop& its_loop)
      : loop(its_loop), store(shared, loop), errands(loop, store), access_log(loop) {}

  Loop& loop;
  StoreClient store;
  Errands errands;
  AccessLog access_log;
  Stats stats;
  Random random;
  /// No large body is parsed before this.
  Time rests_until;
  /// The requests that wait for a guard: in all, and by its record.
  std::size_t waiters = 0;
  std::unordered_map<std::string, std::size_t> waiters_by_record;
};

}  // namespace stile
