#include "rules/config/readers.hpp"

namespace stile {
namespace {

using Mode = RedisSettings::Mode;

void read_url(const Setting& setting, const Surroundings& surroundings, RedisSettings& redis) {
  redis.mode = Mode::single;
  const auto text = setting.scalar();
  if (!text) return;
  auto url = Url::parse(*text);
  const auto database = !url || url->target.size() <= 1 ? 0 : parse_whole(url->target.substr(1));
  if (!url || !lists("redis,rediss,unix", url->scheme) || !database) {
    // The text is not repeated: it may hold a password.
    setting.error(concat("'", setting.name(),
                         "' must be a URL such as redis://user:password@host:6379/0, rediss://host or "
                         "unix:///run/redis.sock, with any / or ? in the password percent-encoded"));
    return;
  }
  if (url->scheme == "unix") url->endpoint.socket_path = surroundings.folder / url->endpoint.socket_path;
  redis.nodes = {url->endpoint};
  redis.database = *database;
  // redis-cli reads redis://word@host as a password alone.
  redis.username = url->password.empty() ? "" : url->username;
  redis.password = url->password.empty() ? url->username : url->password;
  if (url->is_tls()) redis.tls.emplace();
}

void read_tls(const Setting& setting, const Surroundings& surroundings, RedisSettings& redis) {
  if (setting.is(Node::Type::map)) {
    Section section(setting, "tls");
    redis.tls = {read_file_path(section["ca"], surroundings), read_file_path(section["cert"], surroundings),
                 read_file_path(section["key"], surroundings)};
    if (redis.tls->cert.empty() != redis.tls->key.empty())
      setting.error("a client certificate needs both 'cert' and 'key'");
    section.finish();
  } else if (setting.flag(redis.tls.has_value())) {
    redis.tls.emplace();
  } else if (redis.tls) {
    setting.error("'tls: false' contradicts the rediss:// URL");
  }
  if (redis.tls && !redis.nodes.empty() && !redis.nodes[0].socket_path.empty())
    setting.error("a Unix socket takes no TLS");
}

void read_mapping(const Setting& setting, const Surroundings& surroundings, RedisSettings& redis) {
  Section section(setting, "redis");
  const Setting url = section["url"];
  const Setting sentinel = section["sentinel"];
  const Setting cluster = section["cluster"];
  if ((url ? 1 : 0) + (sentinel ? 1 : 0) + (cluster ? 1 : 0) != 1) {
    setting.error("'redis' takes exactly one of 'url', 'sentinel' and 'cluster'");
  }
  read_url(url, surroundings, redis);
  for (const Setting& node : sentinel.list()) redis.nodes.push_back(read_endpoint(node, 26379));
  for (const Setting& node : cluster.list()) redis.nodes.push_back(read_endpoint(node, 6379));
  if (sentinel) {
    redis.mode = Mode::sentinel;
    redis.master = section.required("master").text();
    redis.sentinel_username = section["sentinel_username"].text();
    redis.sentinel_password = section["sentinel_password"].text();
  }
  for (const char* name : {"master", "sentinel_username", "sentinel_password"})
    section.forbid(name, "needs 'sentinel'");
  if (cluster) {
    redis.mode = Mode::cluster;
    section.forbid("db", "does not apply to a cluster, which has one database");
  }
  redis.database = section["db"].whole(0, 1'000'000, redis.database);
  redis.username = section["username"].text(redis.username);
  redis.password = section["password"].text(redis.password);
  redis.allow_eviction = section["allow_eviction"].flag();
  read_tls(section["tls"], surroundings, redis);
  section.finish();
}

}  // namespace

void read_redis(Section& top, const Surroundings& surroundings, Config& config) {
  const Setting redis = top["redis"];
  if (redis.is(Node::Type::map)) {
    read_mapping(redis, surroundings, config.redis);
  } else if (redis && !redis.is_word("private")) {
    read_url(redis, surroundings, config.redis);
  } else if (!redis && surroundings.environment("KUBERNETES_SERVICE_HOST")) {
    redis.error(
        "in Kubernetes 'redis' has no default, since each replica would count alone: give a shared Redis, or "
        "write 'redis: private' for a single replica with a volume");
  }
  if (config.redis.mode != Mode::private_server) {
    for (const char* name : {"data_dir", "max_memory"}) top.forbid(name, "applies only to the private Redis");
  }
  config.data_dir = read_file_path(top["data_dir"], surroundings, "stile-data");
  config.max_memory = top["max_memory"].size(1 << 20, 1UL << 42, 0);

  static constexpr ByteSet kNamespaceBytes = ByteSet::alphanumeric_and("-_.:");
  const Setting name_space = top["namespace"];
  config.name_space = name_space.text(config.name_space);
  if (config.name_space.empty() || !kNamespaceBytes.has_all(config.name_space))
    name_space.must_be("letters, digits and - _ . :");
}

}  // namespace stile
