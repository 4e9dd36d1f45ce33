#include "gateway/store/backend.hpp"

namespace stile {

Backend::Backend(const Config& config, PrivateRedis::For whom)
    : longest_load_(whom == PrivateRedis::For::gateway ? 5s : 2min) {
  RedisSettings settings = config.redis;
  if (settings.mode == RedisSettings::Mode::private_server)
    settings.nodes = {private_.emplace(config, whom).endpoint()};
  store_.emplace(std::move(settings), config.timeouts.redis);
}

void Backend::start() {
  store_->start();
  StoreHealth health = store_->await_health(private_ ? 10ms : 3s, private_.has_value());
  // The private server takes a moment to start, and longer to load a large file.
  for (const Time end = Clock::now() + longest_load_; private_ && !health.is_up && Clock::now() < end;) {
    if (const std::string failure = private_->failure(); !failure.empty()) throw Failure(failure);
    health = store_->await_health(10ms, true);
  }
  if (health.may_evict && !health.is_up) throw Failure("refusing to use Redis at " + health.problem);
  store_->report_outages();
}

}  // namespace stile
