#include "tests/support/gateway.hpp"

#include <gmock/gmock.h>

#include <csignal>
#include <iostream>

namespace e2e {
namespace {

std::string stile_binary() {
  const char* chosen = secure_getenv("STILE");
  return chosen != nullptr ? chosen : STILE_BINARY;
}

void expect_no_sanitizer_report(const std::string& log) {
  EXPECT_THAT(log, testing::Not(testing::ContainsRegex("Sanitizer|runtime error:")));
}

Message ask(const Port& port, const std::string& request) {
  Connection connection(port);
  connection.send(request);
  return read_message(connection);
}

}  // namespace

std::string Gateway::completed(const std::string& yaml) const {
  std::string text;
  std::size_t indent = std::string::npos;
  for (const std::string& line : lines_of(yaml)) {
    if (indent == std::string::npos) indent = line.find_first_not_of(' ');
    text += line.substr(std::min(indent, line.size())) + "\n";
  }
  const std::pair<std::string, std::string> defaults[] = {
      {"listen", port.address()}, {"upstream", upstream_},
      {"redis", redis_},          {"admin", "{listen: '" + admin_port.address() + "', token: " + kToken + "}"},
      {"workers", "2"},           {"timeouts", "{redis: 20s}"},  // A busy machine must not look like an outage.
  };
  for (const auto& [name, value] : defaults) {
    if (("\n" + text).find("\n" + name + ":") == std::string::npos) text.append(name).append(": " + value + "\n");
  }
  return text;
}

void Gateway::start(const std::string& yaml, const Words& options) {
  write(yaml);
  start_as_written(options);
}

void Gateway::start_as_written(const Words& options) {
  Words words{stile_binary(), "run", "-c", file};
  words.insert(words.end(), options.begin(), options.end());
  std::filesystem::remove(folder / "stderr");
  process_.emplace(words, folder / "stdout", folder / "stderr", environment);
  const auto is_ready = [this] { return log().find("stile ready") != std::string::npos; };
  if (!eventually([&] { return is_ready() || process().has_ended(); }) || !is_ready())
    throw std::runtime_error("stile did not start:\n" + log());
}

bool Gateway::reload(const std::string& yaml) {
  write(yaml);
  const std::size_t start = log().size();
  const auto has_logged = [&](const char* text) { return log().find(text, start) != std::string::npos; };
  process().signal(SIGHUP);
  EXPECT_TRUE(eventually([&] { return has_logged("reloaded") || has_logged("reload failed"); }));
  return has_logged("reloaded");
}

void Gateway::stop() {
  if (!process_) return;
  process_->signal(SIGTERM);
  EXPECT_EQ(process_->wait(), 0);
  process_.reset();
  expect_no_sanitizer_report(log());
  if (testing::Test::HasFailure()) std::cout << "The gateway's log:\n" << log();
}

Connection Gateway::begin(const std::string& request) const {
  Connection connection(port);
  connection.send(request);
  return connection;
}

Message Gateway::send(const std::string& request) const { return ask(port, request); }

Message Gateway::get(const std::string& target, const Words& headers) const {
  return send(request_text("GET", target, "", headers));
}

Message Gateway::post(const std::string& target, const std::string& body, const Words& headers) const {
  return send(request_text("POST", target, body, headers));
}

Message Gateway::admin_page(const std::string& target) const { return ask(admin_port, request_text("GET", target)); }

Message Gateway::api(const std::string& call, const std::string& body) const {
  return ask(admin_port, request_text("POST", "/api/" + call, body, {std::string("Authorization: Bearer ") + kToken}));
}

Finished Gateway::command(Words words) const {
  words.insert(words.begin() + 1, {"-c", file});
  words.insert(words.begin(), stile_binary());
  Finished finished = run(words, environment);
  expect_no_sanitizer_report(finished.err);
  return finished;
}

long Gateway::metric(const std::string& series) const {
  for (const std::string& line : lines_of(admin_page("/metrics").body)) {
    if (line.starts_with(series + " ")) return static_cast<long>(std::stod(line.substr(series.size())));
  }
  return -1;
}

long Gateway::verdicts(const std::string& rule, const std::string& verdict) const {
  return metric("stile_rule_requests_total{rule=\"" + rule + "\",verdict=\"" + verdict + "\"}");
}

bool Gateway::eventually_logs(const std::string& text) const {
  return eventually([&] { return log().find(text) != std::string::npos; });
}

Words Gateway::access_lines(std::size_t count) const {
  Words lines;
  EXPECT_TRUE(eventually([&] { return (lines = lines_of(read_file(folder / "stdout"))).size() >= count; }));
  lines.resize(std::max(count, lines.size()));
  return lines;
}

}  // namespace e2e
