#include <cstdio>

#include "gateway/cli/commands.hpp"

namespace stile {

Session::Session(const Invocation& invocation)
    : config_(Setup::load(invocation.file).config),
      backend_(*config_, PrivateRedis::For::command),
      store_(backend_.store(), loop_) {
  complete(backend_.start(loop_));
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Failure("cannot write the output: " + error_text());
  }
}

int print(const Report& report, const Invocation& invocation) {
  print(invocation.json ? report.json + "\n" : report.text);
  return 0;
}

}  // namespace stile
