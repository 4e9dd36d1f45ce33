#pragma once

#include <memory>

#include "gateway/store/connection.hpp"

namespace stile {

/// Knows which server a call belongs to.
class Topology {
 public:
  virtual ~Topology() = default;

  virtual void send(Call& call) = 0;
  virtual void flush() = 0;
  virtual void tick(Time now) = 0;
  /// Whether every record can be reached.
  [[nodiscard]] virtual bool is_up() const = 0;
  /// Why not. Empty while a first try is under way.
  [[nodiscard]] virtual std::string problem() const = 0;
  /// One slot of each primary.
  [[nodiscard]] virtual std::vector<int> shards() const { return {0}; }
  [[nodiscard]] virtual std::string named_primary() const { return {}; }

 protected:
  static std::string problem_of(const Connection& connection) {
    return connection.problem().empty() ? "" : concat(connection.endpoint().to_string(), ": ", connection.problem());
  }
};

std::unique_ptr<Topology> make_single(StoreContext& context);
std::unique_ptr<Topology> make_sentinel(StoreContext& context);
std::unique_ptr<Topology> make_cluster(StoreContext& context);

}  // namespace stile
