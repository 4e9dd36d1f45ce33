#pragma once

#include "gateway/observe/stats.hpp"
#include "gateway/operations/operations.hpp"

namespace stile {

/// What the admin listener needs of the gateway.
class AdminHost {
 public:
  virtual ~AdminHost() = default;

  [[nodiscard]] virtual const Setup& setup() const = 0;
  [[nodiscard]] virtual bool is_ready() const = 0;
  /// Throws Failure, and then the old rules stay.
  virtual Report reload() = 0;
  virtual Task<Stats> gather_stats() = 0;

  const Time started_at = Clock::now();
  std::uint64_t reloads = 0;
  std::uint64_t failed_reloads = 0;
};

/// In Prometheus's text format.
std::string metrics_text(const AdminHost& host, const Stats& stats, const StoreHealth& store);
/// What the dashboard shows.
std::string status_json(const AdminHost& host, const Stats& stats, const StoreHealth& store);

}  // namespace stile
