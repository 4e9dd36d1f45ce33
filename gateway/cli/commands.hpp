#pragma once

#include <string>
#include <vector>

#include "gateway/operations/operations.hpp"
#include "gateway/store/backend.hpp"

namespace stile {

/// All that a command line can say.
struct Invocation {
  std::string file = "stile.yaml";
  bool watch = false;
  bool json = false;
  std::string rule;
  std::string value;
  std::vector<std::string> values;
  std::string input;
  std::vector<std::string> columns;
  Question question;
};

// Each returns its exit status, or throws Failure.
int run_command(const Invocation& invocation);
int check_command(const Invocation& invocation);
int explain_command(const Invocation& invocation);
int show_command(const Invocation& invocation);
int find_command(const Invocation& invocation);
int reset_command(const Invocation& invocation);
int import_command(const Invocation& invocation);
int export_command(const Invocation& invocation);

/// The file and its Redis, for as long as one command runs.
class Session {
 public:
  explicit Session(const Invocation& invocation);

  [[nodiscard]] Loop& loop() { return loop_; }
  [[nodiscard]] Desk desk() { return {config_, store_}; }
  template <class Result>
  Result complete(Task<Result> task) {
    return loop_.complete(std::move(task));
  }

 private:
  std::shared_ptr<const Config> config_;
  Loop loop_;
  Backend backend_;
  StoreClient store_;
};

/// To standard output. Throws Failure if that is closed or full.
void print(std::string_view text);
int print(const Report& report, const Invocation& invocation);

}  // namespace stile
