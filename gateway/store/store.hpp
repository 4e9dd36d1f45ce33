#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "gateway/io/clock.hpp"
#include "gateway/io/tls.hpp"
#include "rules/config/config.hpp"

namespace stile {

struct StoreHealth {
  bool is_up = false;
  std::string problem;  ///< Empty while it is up or a first try is under way.
  bool may_evict = false;
  bool lacks_persistence = false;
  std::vector<int> shards;  ///< One slot of each primary.
  std::string primary;      ///< The one that the sentinels name.
  bool operator==(const StoreHealth&) const = default;
};

/// Redis, as all loops see it together. Each has its own StoreLink, which comes here only when its health changes.
class Store {
 public:
  /// For the private server, `its_settings.nodes` holds its socket. Throws Failure.
  Store(RedisSettings its_settings, Duration its_timeout);

  /// Gives the number under which a new link reports.
  std::size_t add_link();
  void report(std::size_t link, const StoreHealth& health);
  /// From now on the log tells when Redis goes and comes back. Before, it is still expected to be starting.
  void report_outages();

  /// It is up when it is up for every link.
  [[nodiscard]] StoreHealth health() const;
  [[nodiscard]] bool has_every_link_tried() const;
  [[nodiscard]] bool is_sharded() const { return settings.mode == RedisSettings::Mode::cluster; }

  const RedisSettings settings;
  const TlsContext tls;
  /// `timeouts.redis` at the start. A call brings its own deadline.
  const Duration timeout;
  /// Counts the primaries that a call found demoted, so that idle links look too before it costs them a request.
  std::atomic<unsigned> demotions = 0;
  /// When a link last got through to Redis after a time without.
  std::atomic<Time> regained_at = Time::min();

 private:
  [[nodiscard]] StoreHealth merged() const;
  void log_outage();

  mutable std::mutex mutex_;
  std::vector<StoreHealth> links_;
  std::string logged_primary_;
  bool reports_outages_ = false;
  bool is_logged_down_ = false;
};

}  // namespace stile
