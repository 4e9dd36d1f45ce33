#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "gateway/io/clock.hpp"
#include "rules/text/ascii.hpp"

namespace stile {

/// One Redis command and its reply.
struct Call {
  enum class Status {
    done,
    not_run,
    in_doubt,  ///< It may have run, so it is never sent again.
  };

  virtual ~Call() = default;

  std::string command;           ///< In Redis's protocol.
  std::size_t clocks_at = npos;  ///< Where the store writes the deadline by the server's clock, if it has one.
  int slot = 0;                  ///< Which node of a cluster it is for.
  Time deadline;

  Status status = Status::not_run;
  std::vector<std::string> reply;  ///< Nested arrays are flattened.
  std::string problem;

  int detours = 0;
  bool is_asking = false;
};

void append_word(std::string& command, std::string_view word);
void begin_command(std::string& command, std::size_t words);
std::string command_of(std::span<const std::string_view> words);

/// The script in its two forms, indexed by whether it runs when Redis is full.
struct Script {
  std::string source;
  std::string sha;
};
const std::array<Script, 2>& scripts();

constexpr int kClusterSlots = 16384;
/// Record names never hold a hash tag.
int slot_of(std::string_view record);

}  // namespace stile
