#include "gateway/cli/commands.hpp"

namespace stile {

int explain_command(const Invocation& invocation) {
  Session session(invocation);
  return print(session.complete(explain(session.desk(), invocation.question)), invocation);
}

int show_command(const Invocation& invocation) {
  Session session(invocation);
  return print(session.complete(show(session.desk(), invocation.rule, invocation.values, Spelling::clients_or_printed)),
               invocation);
}

int find_command(const Invocation& invocation) {
  Session session(invocation);
  return print(session.complete(find(session.desk(), invocation.value)), invocation);
}

int reset_command(const Invocation& invocation) {
  Session session(invocation);
  return print(
      session.complete(reset(session.desk(), invocation.rule, invocation.values, Spelling::clients_or_printed)),
      invocation);
}

}  // namespace stile
