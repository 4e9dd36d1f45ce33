#include "gateway/cli/commands.hpp"

namespace stile {
namespace {

Task<> print_lines(std::string lines) {
  print(lines);
  co_return;
}

}  // namespace

int export_command(const Invocation& invocation) {
  Session session(invocation);
  session.complete(export_claims(session.desk(), invocation.rule, print_lines));
  return 0;
}

}  // namespace stile
