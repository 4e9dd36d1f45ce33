#include "rules/config/load.hpp"

#include "rules/config/readers.hpp"

namespace stile {
namespace {

void tidy(std::vector<Problem>& problems) {
  std::stable_sort(problems.begin(), problems.end(),
                   [](const Problem& a, const Problem& b) { return a.line < b.line; });
  for (Problem& problem : problems) std::ranges::replace_if(problem.message, is_control, '?');
}

}  // namespace

Loaded load_config(const std::string& text, const Surroundings& surroundings) {
  Loaded loaded;
  Findings& findings = loaded.findings;
  const Node document = read_document(text, surroundings.environment, findings);
  auto config = std::make_shared<Config>();
  if (document.type != Node::Type::broken) {
    Section top(Setting(&document, "the file", 1, findings), "top");
    read_server(top, surroundings, *config);
    read_redis(top, surroundings, *config);
    read_keys(top["keys"], *config);
    read_rules(top["rules"], *config);
    for (const KindType* type : kind_types()) top.forbid(type->name, "belongs in a rule, under 'rules'");
    top.finish();
  }
  if (findings.errors.empty()) {
    advise(*config, findings);
    loaded.config = std::move(config);
  }
  tidy(findings.errors);
  tidy(findings.warnings);
  return loaded;
}

}  // namespace stile
