#pragma once

#include <optional>

#include "gateway/io/loop.hpp"
#include "gateway/store/private_redis.hpp"
#include "gateway/store/store.hpp"

namespace stile {

/// The store that a file names, with the private server behind it if that is the one. For gateways and commands alike.
class Backend {
 public:
  /// Throws Failure.
  Backend(const Config& config, PrivateRedis::For whom);

  /// Once the links are made. Waits for their first tries. Throws Failure if Redis must not or cannot ever be used.
  Task<> start(Loop& loop);
  [[nodiscard]] Store& store() { return *store_; }

 private:
  std::optional<PrivateRedis> private_;
  std::optional<Store> store_;
  Duration longest_load_;
};

}  // namespace stile
