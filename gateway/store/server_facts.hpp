#pragma once

#include <string>
#include <string_view>

#include "rules/config/config.hpp"

namespace stile {

/// What a server's INFO says about whether the promises can hold on it.
struct ServerFacts {
  static ServerFacts read(std::string_view info, const RedisSettings& settings);

  std::string objection;  ///< Why it is not used, with the fix; empty if it is.
  bool may_evict = false;
  bool persists = true;
};

}  // namespace stile
