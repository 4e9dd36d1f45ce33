#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "gateway/io/clock.hpp"
#include "gateway/io/file.hpp"

namespace stile {

/// A program that stile runs. The kernel kills it when the thread that started it ends, however that happens.
class Child {
 public:
  /// It runs in `folder`, and holds `held` open for as long as it lives. Throws Failure.
  Child(const std::vector<std::string>& command, const File& folder, const File& held);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  /// Asks it to end, and kills it if it does not.
  ~Child();

  /// Waits that long at most, or until `interrupt` is readable. False once it has ended.
  bool runs_after(Duration wait, int interrupt = -1);
  /// The end of what it printed.
  [[nodiscard]] const std::string& output() const { return output_; }
  /// How it ended, in words.
  [[nodiscard]] std::string ending() const;

 private:
  void reap();

  pid_t id_ = -1;
  int status_ = -1;
  File pipe_;
  std::string output_;
};

/// The path of a program in PATH; empty if there is none.
std::string find_program(std::string_view name);

}  // namespace stile
