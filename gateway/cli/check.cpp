#include "gateway/cli/commands.hpp"

namespace stile {

int check_command(const Invocation& invocation) {
  Setup setup = Setup::load(invocation.file);
  setup.open_certificates();
  return print(describe_file(setup), invocation);
}

}  // namespace stile
