#include "gateway/store/server_facts.hpp"

namespace stile {

ServerFacts ServerFacts::read(std::string_view info, const RedisSettings& settings) {
  const auto field = [&](std::string_view name) {
    const std::size_t at = info.find(concat("\n", name, ":"));
    return at == npos ? "" : before(info.substr(at + name.size() + 2), '\r');
  };
  const bool wants_cluster = settings.mode == RedisSettings::Mode::cluster;
  const std::string_view policy = field("maxmemory_policy");
  ServerFacts facts;
  facts.persists = field("aof_enabled") != "0";
  facts.may_evict =
      !settings.allow_eviction && parse_whole(field("maxmemory")).value_or(0) > 0 && policy != "noeviction";
  if (facts.may_evict) {
    facts.objection = concat("it may evict keys (maxmemory-policy ", policy,
                             "), which would drop locks and counts; set "
                             "its policy to noeviction, or give 'redis' the setting 'allow_eviction: true'");
  } else if (field("redis_mode") == "sentinel" || field("server_mode") == "sentinel") {
    facts.objection = "it is a Sentinel; write 'redis: {sentinel: [HOST:PORT], master: NAME}'";
  } else if (parse_whole(before(field("redis_version"), '.')).value_or(7) < 7) {
    facts.objection = concat("it is version ", field("redis_version"), ", and stile needs 7.0 or later");
  } else if ((field("cluster_enabled") == "1") != wants_cluster) {
    facts.objection = wants_cluster ? "it is not in cluster mode; give it as a URL"
                                    : "it is a cluster node; write 'redis: {cluster: [HOST:PORT]}'";
  } else if (field("role") == "slave" && !wants_cluster) {
    facts.objection = "it is a replica";
  } else if (field("loading") == "1") {
    facts.objection = "it is loading its data";
  }
  return facts;
}

}  // namespace stile
