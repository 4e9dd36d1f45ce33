#include <cstdio>
#include <cstdlib>

#include "gateway/cli/commands.hpp"
#include "gateway/gateway.hpp"

namespace stile {

int run_command(const Invocation& invocation) {
  Setup setup = Setup::load(invocation.file);
  start_logs();
  std::string problem;
  try {
    Gateway(std::move(setup), invocation.watch).run();
  } catch (const Failure& failure) {
    problem = failure.what();
  }
  if (!finish_logs()) std::quick_exit(problem.empty() ? 0 : 1);
  if (!problem.empty()) throw Failure(problem);
  return 0;
}

}  // namespace stile
