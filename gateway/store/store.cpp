#include "gateway/store/store.hpp"

#include "gateway/observe/log.hpp"

namespace stile {

Store::Store(RedisSettings its_settings, Duration its_timeout)
    : settings(std::move(its_settings)),
      tls(settings.tls ? TlsContext::for_client(settings.tls->ca, settings.tls->cert, settings.tls->key)
                       : TlsContext()),
      timeout(its_timeout) {}

std::size_t Store::add_link() {
  const std::lock_guard lock(mutex_);
  links_.emplace_back();
  return links_.size() - 1;
}

void Store::report(std::size_t link, const StoreHealth& health) {
  const std::lock_guard lock(mutex_);
  if (health.primary != links_[link].primary && health.primary != std::exchange(logged_primary_, health.primary))
    log_info("the Redis primary is " + health.primary);
  links_[link] = health;
  log_outage();
}

void Store::report_outages() {
  const std::lock_guard lock(mutex_);
  reports_outages_ = true;
  log_outage();
}

void Store::log_outage() {
  const StoreHealth health = merged();
  if (!health.problem.empty() && reports_outages_ && !std::exchange(is_logged_down_, true))
    log_error(concat("Redis is unavailable, so guarded requests get their 'if_store_down' answer: ", health.problem));
  if (health.is_up && std::exchange(is_logged_down_, false)) log_info("Redis is available again");
}

StoreHealth Store::merged() const {
  StoreHealth all = links_.at(0);
  for (const StoreHealth& link : links_) {
    all.is_up &= link.is_up;
    all.may_evict |= link.may_evict;
    all.lacks_persistence |= link.lacks_persistence;
    if (all.problem.empty()) all.problem = link.problem;
  }
  return all;
}

StoreHealth Store::health() const {
  const std::lock_guard lock(mutex_);
  return merged();
}

bool Store::has_every_link_tried() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(links_, [](const StoreHealth& link) { return link.is_up || !link.problem.empty(); });
}

}  // namespace stile
