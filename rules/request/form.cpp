#include "rules/request/form.hpp"

#include "rules/text/ascii.hpp"

namespace stile {

void read_form(std::string_view text, FunctionRef<void(const FormField&)> visit) {
  const auto split = [&](std::string_view pair, bool behind_semicolon) {
    if (pair.empty()) return;
    const std::string_view name = take_until(pair, '=');
    visit({name, pair, behind_semicolon});
  };
  while (!text.empty()) {
    std::string_view pair = take_until(text, '&');
    split(pair, false);
    take_until(pair, ';');
    while (!pair.empty()) split(take_until(pair, ';'), true);
  }
}

}  // namespace stile
