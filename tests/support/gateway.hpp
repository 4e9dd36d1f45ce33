#pragma once

#include "tests/support/message.hpp"

namespace e2e {

/// One `stile run` with its file. The test fails unless it ends with status 0 and without a sanitizer's report.
/// The environment variable STILE names another binary than the one that was built.
class Gateway {
 public:
  Gateway(std::string upstream, std::string redis) : upstream_(std::move(upstream)), redis_(std::move(redis)) {}
  ~Gateway() { stop(); }

  /// The YAML without its indentation, and with the listeners, app and Redis of the test wherever it names none.
  [[nodiscard]] std::string completed(const std::string& yaml) const;
  void write(const std::string& yaml) const { write_file(file, completed(yaml)); }
  /// Both return once it is ready.
  void start(const std::string& yaml = "", const Words& options = {});
  void start_as_written(const Words& options = {});
  /// By SIGHUP. Gives whether the file was taken.
  bool reload(const std::string& yaml);
  void stop();

  /// Sends a request on a connection of its own, and leaves the reply unread.
  [[nodiscard]] Connection begin(const std::string& request) const;
  // NOLINTBEGIN(modernize-use-nodiscard): some requests only set the scene
  Message send(const std::string& request) const;
  Message get(const std::string& target, const Words& headers = {}) const;
  Message post(const std::string& target, const std::string& body = "", const Words& headers = {}) const;
  /// A GET on the admin listener, without the token.
  Message admin_page(const std::string& target) const;
  /// A POST to /api/, with the token.
  Message api(const std::string& call, const std::string& body = "") const;
  /// Runs `stile COMMAND -c FILE ARGUMENTS...`.
  Finished command(Words words) const;
  // NOLINTEND(modernize-use-nodiscard)

  /// The value of a series as /metrics spells it, or -1.
  [[nodiscard]] long metric(const std::string& series) const;
  [[nodiscard]] long verdicts(const std::string& rule, const std::string& verdict) const;
  [[nodiscard]] std::string log() const { return read_file(folder / "stderr"); }
  [[nodiscard]] bool eventually_logs(const std::string& text) const;
  /// Waits until standard output has that many lines.
  [[nodiscard]] Words access_lines(std::size_t count) const;
  [[nodiscard]] Process& process() { return process_.value(); }  // NOLINT(bugprone-unchecked-optional-access)

  static constexpr const char* kToken = "a-token-for-the-tests";

  Folder folder;
  std::string file = folder / "stile.yaml";
  Port port;
  Port admin_port;
  Words environment;

 private:
  std::string upstream_;
  std::string redis_;
  std::optional<Process> process_;
};

}  // namespace e2e
