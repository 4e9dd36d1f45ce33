#include "gateway/store/backend.hpp"

namespace stile {

Backend::Backend(const Config& config, PrivateRedis::For whom)
    : longest_load_(whom == PrivateRedis::For::gateway ? 5s : 2min) {
  RedisSettings settings = config.redis;
  if (settings.mode == RedisSettings::Mode::private_server)
    settings.nodes = {private_.emplace(config, whom).endpoint()};
  store_.emplace(std::move(settings), config.timeouts.redis);
}

Task<> Backend::start(Loop& loop) {
  Waker waker(loop);
  // The private server takes a moment to start, and longer to load a large file.
  const Time end = Clock::now() + (private_ ? longest_load_ : 3s);
  while (!(private_ ? store_->health().is_up : store_->has_every_link_tried()) && Clock::now() < end) {
    if (private_ && !private_->failure().empty()) throw Failure(private_->failure());
    co_await waker.until(Clock::now() + 1ms);
  }
  const StoreHealth health = store_->health();
  if (health.may_evict && !health.is_up) throw Failure("refusing to use Redis at " + health.problem);
  store_->report_outages();
}

}  // namespace stile
