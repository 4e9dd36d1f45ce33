#include "rules/config/readers.hpp"

namespace stile {
namespace {

void read_listeners(const Setting& listen, const Surroundings& surroundings, Config& config) {
  for (const Setting& item : listen.list()) {
    Listener listener;
    listener.line = item.line();
    if (item.is(Node::Type::map)) {
      Section section(item, "listen");
      listener.address = read_endpoint(section.required("address"));
      listener.cert = read_file_path(section["cert"], surroundings);
      listener.key = read_file_path(section["key"], surroundings);
      if (listener.cert.empty() != listener.key.empty()) item.error("a TLS listener needs both 'cert' and 'key'");
      section.finish();
    } else {
      listener.address = read_endpoint(item);
    }
    if (listener.address.port != 0 && std::ranges::count(config.listeners, listener.address, &Listener::address) > 0) {
      item.error(concat(listener.address.to_string(), " is listed twice"));
    }
    config.listeners.push_back(listener);
  }
}

std::vector<Url> read_pool(const Setting& setting, const Surroundings& surroundings) {
  std::vector<Url> members;
  for (const Setting& item : setting.list()) {
    const auto text = item.scalar();
    if (!text) continue;
    auto url = Url::parse(*text);
    if (!url || !lists("http,https,unix", url->scheme) || !url->username.empty() || !url->password.empty()) {
      item.error(concat("'", item.name(),
                        "' must be a URL such as http://127.0.0.1:3000, https://app.example or unix:///run/app.sock"));
    } else if (!url->target.empty() && url->target != "/") {
      item.error(concat("'", item.name(), "' takes no path: the app gets each request's own"));
    } else {
      if (url->scheme == "unix") url->endpoint.socket_path = surroundings.folder / url->endpoint.socket_path;
      members.push_back(*url);
    }
  }
  return members;
}

void read_routes(const Setting& upstream, const Surroundings& surroundings, Config& config) {
  const std::vector<Setting> items = upstream.list(Setting::Empty::is_fine);
  if (std::ranges::none_of(items, [](const Setting& item) { return item.is(Node::Type::map); })) {
    config.routes.push_back({{}, read_pool(upstream, surroundings)});
  } else {
    for (const Setting& item : items) {
      if (!item.is(Node::Type::map)) {
        item.error("in a list of routes, write a URL as {to: URL}");
        continue;
      }
      Section section(item, "route");
      Route& route = config.routes.emplace_back();
      read_paths_and_hosts(section, route.scope);
      route.members = read_pool(section.required("to"), surroundings);
      section.finish();
    }
  }
  for (std::size_t id = 0; id < config.routes.size(); ++id) config.route_index.add(id, config.routes[id].scope);
}

void read_timeouts(const Setting& setting, Timeouts& timeouts) {
  Section section(setting, "timeouts");
  for (const auto& [name, span] : {std::pair("header", &timeouts.header),
                                   {"body", &timeouts.body},
                                   {"idle", &timeouts.idle},
                                   {"connect", &timeouts.connect},
                                   {"upstream", &timeouts.upstream},
                                   {"redis", &timeouts.redis},
                                   {"guard", &timeouts.guard},
                                   {"drain", &timeouts.drain}}) {
    *span = section[name].duration(*span);
  }
  section.finish();
}

void read_timezone(const Setting& setting, Config& config) {
  static constexpr ByteSet kNameBytes = ByteSet::alphanumeric_and("/_+-");
  const auto name = setting.scalar();
  if (!name) {
    config.timezone = cctz::local_time_zone();
  } else if (name->starts_with('/') || !kNameBytes.has_all(*name) || !cctz::load_time_zone(*name, &config.timezone)) {
    setting.must_be("an IANA name such as Asia/Shanghai or UTC, in that letter case (the names come with tzdata)");
  }
}

void read_clients(Section& top, Config& config) {
  for (const Setting& item : top["trusted_proxies"].list(Setting::Empty::is_fine)) {
    const auto text = item.scalar();
    const auto network = Network::parse(text.value_or(""));
    if (text && !network) item.must_be("an address or a network such as 10.0.0.0/8");
    if (!network) continue;
    config.forwarding.trusted_proxies.push_back(*network);
    if (text->ends_with("/0")) {
      item.findings().warnings.push_back(
          {item.line(), "every address is trusted, so any client can choose whom it counts as"});
    }
  }
  const Setting header = top["client_ip_header"];
  config.forwarding.client_ip_header = header.text(config.forwarding.client_ip_header);
  if (!is_token(config.forwarding.client_ip_header)) header.must_be("a header's name");
  config.ipv6_prefix = static_cast<int>(top["ipv6_prefix"].whole(1, 128, config.ipv6_prefix));

  for (const Setting& item : top["cors_origins"].list(Setting::Empty::is_fine)) {
    const auto text = item.scalar();
    const auto url = Url::parse(text.value_or(""));
    if (url && (url->target.empty() || url->target == "/")) {
      const bool has_usual_port = url->endpoint.port == (url->is_tls() ? 443 : 80);
      config.cors_origins.push_back(
          lowered(concat(url->scheme, "://", has_usual_port ? host_name(url->authority) : url->authority)));
    } else if (text) {
      item.must_be("an origin such as https://www.example.com");
    }
  }
}

void read_admin(const Setting& setting, Config& config) {
  constexpr std::size_t kShortestToken = 16;
  if (!setting) return;
  Section section(setting, "admin");
  const Endpoint listen = read_endpoint(section.required("listen"));
  const Setting token = section["token"];
  config.admin = {listen, token.text()};
  if (token.is(Node::Type::scalar) && config.admin->token.size() < kShortestToken) {
    token.findings().warnings.push_back(
        {token.line(), "a token of under 16 characters is easy to guess; try `openssl rand -hex 24`"});
  }
  if (listen.port != 0 && std::ranges::count(config.listeners, listen, &Listener::address) > 0) {
    setting.error("the admin listener needs an address of its own");
  }
  section.finish();
}

}  // namespace

Endpoint read_endpoint(const Setting& setting, int default_port) {
  const auto text = setting.scalar();
  const auto endpoint = Endpoint::parse(text.value_or(""), default_port);
  if (text && !endpoint) setting.must_be(R"(HOST:PORT, such as 127.0.0.1:8080, 0.0.0.0:80 or "[::]:80")");
  return endpoint.value_or(Endpoint{});
}

std::string read_file_path(const Setting& setting, const Surroundings& surroundings, std::string_view fallback) {
  const std::string path = setting.text(fallback);
  if (path.empty() && setting.is(Node::Type::scalar)) setting.must_be("a path");
  return path.empty() ? "" : (surroundings.folder / path).lexically_normal().string();
}

void read_server(Section& top, const Surroundings& surroundings, Config& config) {
  read_listeners(top.required("listen"), surroundings, config);
  read_routes(top.required("upstream"), surroundings, config);
  read_timeouts(top["timeouts"], config.timeouts);
  read_timezone(top["timezone"], config);
  read_clients(top, config);
  read_admin(top["admin"], config);
  config.max_body = top["max_body"].size(1, 1 << 30, config.max_body);
  config.workers = top["workers"].whole(1, 256, 0);

  const Setting log = top["access_log"];
  config.access_log = !log || log.is_word("stdout")                ? "stdout"
                      : log.is_word("off") || log.is_word("false") ? "off"
                                                                   : read_file_path(log, surroundings);
  Section replies(top["replies"], "replies");
  config.store_down = read_reply(replies["store_down"]);
  config.app_down = read_reply(replies["app_down"]);
  replies.finish();
}

}  // namespace stile
