#pragma once

#include <cctz/time_zone.h>

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "rules/config/url.hpp"
#include "rules/request/forwarding.hpp"
#include "rules/rule.hpp"

namespace stile {

struct Listener {
  Endpoint address;
  std::string cert;  ///< Empty for plain HTTP.
  std::string key;
  int line = 0;
};

struct Route {
  Scope scope;
  std::vector<Url> members;
};

struct RedisSettings {
  enum class Mode { private_server, single, sentinel, cluster };
  struct Tls {
    std::string ca;
    std::string cert;
    std::string key;
    bool operator==(const Tls&) const = default;
  };
  Mode mode = Mode::private_server;
  std::vector<Endpoint> nodes;  ///< The server, the sentinels or the cluster's seeds.
  std::string master;
  std::string username;
  std::string password;
  std::string sentinel_username;
  std::string sentinel_password;
  long database = 0;
  std::optional<Tls> tls;
  bool allow_eviction = false;
  bool operator==(const RedisSettings&) const = default;
};

struct Timeouts {
  Duration header = 10s;
  Duration body = 30s;
  Duration idle = 75s;
  Duration connect = 5s;
  Duration upstream = 60s;
  Duration redis = 1s;
  Duration guard = 10min;
  Duration drain = 65s;
};

struct AdminSettings {
  Endpoint listen;
  std::string token;  ///< Empty if the API is off.
};

/// A checked file. It does not change once loaded, and rules point into it.
struct Config {
  Config() = default;
  Config(const Config&) = delete;
  Config& operator=(const Config&) = delete;

  std::vector<Listener> listeners;
  std::deque<Route> routes;
  ScopeIndex route_index;
  RedisSettings redis;
  std::string data_dir;
  std::size_t max_memory = 0;  ///< Zero for half of the machine's.
  std::string name_space = "stile";
  cctz::time_zone timezone;
  Forwarding forwarding;
  int ipv6_prefix = 64;
  std::vector<std::string> cors_origins;
  std::size_t max_body = 16 << 20;
  Timeouts timeouts;
  std::optional<ReplyTemplate> store_down;
  std::optional<ReplyTemplate> app_down;
  unsigned workers = 0;    ///< Zero for one per usable core.
  std::string access_log;  ///< "stdout", "off" or an absolute path.
  std::optional<AdminSettings> admin;

  std::deque<Key> keys;
  std::deque<Rule> rules;
  ScopeIndex rule_index;

  [[nodiscard]] const Rule* find_rule(std::string_view name) const {
    const auto found = std::find_if(rules.begin(), rules.end(), [&](const Rule& rule) { return rule.name == name; });
    return found == rules.end() ? nullptr : &*found;
  }
};

}  // namespace stile
