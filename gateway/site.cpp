#include "gateway/site.hpp"

namespace stile {

Site::Site(Setup given, Loop& loop, Stats& stats, const Site* previous)
    : setup(std::move(given)), config(*setup.config) {
  for (const Route& route : config.routes) routes.push_back(make_pool(route.members, loop, previous));
  for (const Rule& rule : config.rules) {
    counts.push_back(&stats.rules[rule.name]);
    if (const Url* url = rule.kind->calls_out) providers.emplace(url, make_pool({url, 1}, loop, previous));
  }
}

Pool Site::make_pool(std::span<const Url> urls, Loop& loop, const Site* previous) {
  std::vector<std::shared_ptr<Member>> pool;
  for (const Url& url : urls) {
    std::shared_ptr<Member>& member = members[url.origin()];
    if (!member && previous != nullptr && previous->members.contains(url.origin()))
      member = previous->members.at(url.origin());
    if (!member) member = std::make_shared<Member>(loop, url);
    pool.push_back(member);
  }
  return Pool(std::move(pool));
}

}  // namespace stile
