#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace e2e {

using namespace std::chrono_literals;
using Words = std::vector<std::string>;
using Path = std::filesystem::path;

/// How long a test waits for something that should come at once. Only a failing test waits that long.
constexpr auto kPatience = 30s;

/// Asks until the answer is true, or patience ends.
[[nodiscard]] bool eventually(const std::function<bool()>& holds);

/// Lifts the usual limit of 1,024 descriptors.
void allow_many_connections();

std::string read_file(const Path& file);
void write_file(const Path& file, const std::string& text);

/// A temporary folder, removed with all that is in it.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  std::string operator/(const std::string& name) const { return path_ / name; }
  /// Gives the file's path.
  std::string write(const std::string& name, const std::string& text) const;  // NOLINT(modernize-use-nodiscard)

 private:
  Path path_;
};

/// A child that never outlives the test. `environment` holds NAME=VALUE words to add.
class Process {
 public:
  Process(const Words& command, const Path& out, const Path& err, const Words& environment = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t id() const { return id_; }
  void signal(int number);
  bool has_ended();
  /// Its exit status, or 128 plus the signal. It is killed if it does not end.
  int wait();
  [[nodiscard]] std::chrono::milliseconds processor_time() const;

 private:
  pid_t id_;
  std::optional<int> status_;
};

struct Finished {
  int status;
  std::string out;
  std::string err;
};

Finished run(const Words& command, const Words& environment = {});

}  // namespace e2e
