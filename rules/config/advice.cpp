#include <unordered_set>

#include "rules/config/readers.hpp"

namespace stile {
namespace {

void advise_on_rule(const Rule& rule, Findings& findings) {
  const auto warn = [&](std::string_view advice) {
    findings.warnings.push_back({rule.line, concat("rule '", rule.name, "' ", advice)});
  };
  const auto required = std::ranges::find_if(
      rule.key, [](const Key* key) { return key->source == Source::param && key->missing == Missing::refuse; });
  const auto has = [&](std::string_view method) { return rule.scope.has_method(method); };
  if (!has("POST") && (has("PUT") || has("PATCH") || has("DELETE"))) {
    warn(
        "does not count a POST that names its method in a '_method' field, as Rails and Laravel forms do; if the app "
        "takes those, add POST to 'methods'");
  }
  if (!rule.scope.methods.empty() || !rule.when.empty() || rule.is_shadow) return;
  if (required != rule.key.end()) {
    warn(concat("answers 400 to a GET without ", (*required)->label(),
                ", such as the one for its own form; if the app serves one there, add 'methods: POST'"));
  } else if (rule.kind->is_guard() &&
             std::ranges::any_of(rule.key, [](const Key* key) { return key->source == Source::request; })) {
    warn("also takes reloading a page for a duplicate; add 'methods: POST'");
  }
}

}  // namespace

void advise(const Config& config, Findings& findings) {
  std::unordered_set<const Key*> used;
  for (const Rule& rule : config.rules) {
    advise_on_rule(rule, findings);
    used.insert(rule.reads.begin(), rule.reads.end());
  }
  for (const Key& key : config.keys) {
    if (key.line != 0 && !used.contains(&key))
      findings.warnings.push_back({key.line, concat("no rule uses key '", key.name, "'")});
    if (key.form == Form::phone && key.region.empty() && !key.country_param) {
      findings.warnings.push_back(
          {key.line, concat("key '", key.name, "' has no 'region', so a number without its + gets 400")});
    }
  }
}

}  // namespace stile
