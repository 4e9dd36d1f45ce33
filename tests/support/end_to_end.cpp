#include "tests/support/end_to_end.hpp"

namespace e2e {

Statuses read_statuses(std::vector<Connection>& connections) {
  Statuses statuses;
  for (Connection& connection : connections) ++statuses[read_message(connection).status];
  return statuses;
}

EndToEnd::EndToEnd()
    : redis({"redis-server", "--port", "0", "--unixsocket", folder / "redis.sock", "--dir", folder / "", "--save", ""},
            folder / "redis.log", folder / "redis.log"),
      gateway(app.port.url(), "unix://" + folder / "redis.sock"),
      other(app.port.url(), "unix://" + folder / "redis.sock") {
  // The socket's file is there before Redis listens on it.
  if (!eventually([this] { return run({"redis-cli", "-s", folder / "redis.sock", "ping"}).out == "PONG\n"; }))
    throw std::runtime_error("Redis did not start:\n" + read_file(folder / "redis.log"));
}

void EndToEnd::start_both(const std::string& yaml) {
  gateway.start(yaml);
  other.start(yaml);
}

std::vector<Connection> EndToEnd::race(int count, const std::function<std::string(int)>& request) const {
  std::vector<Connection> connections;
  connections.reserve(count);
  for (int at = 0; at < count; ++at) connections.emplace_back((at % 2 == 0 ? gateway : other).port);
  for (int at = 0; at < count; ++at) connections[at].send(request(at));
  return connections;
}

std::vector<Connection> EndToEnd::race(int count, const std::string& request) const {
  return race(count, [&](int /*at*/) { return request; });
}

std::string EndToEnd::shown(const std::string& field, Words rule_and_values) const {
  rule_and_values.insert(rule_and_values.begin(), {"show", "--json"});
  const Finished finished = gateway.command(rule_and_values);
  return finished.status == 0 ? json_at(finished.out, "/" + field) : finished.err;
}

}  // namespace e2e
