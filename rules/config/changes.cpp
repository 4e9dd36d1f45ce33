#include "rules/config/changes.hpp"

namespace stile {

std::string stranded_claims_warning(std::string_view rule) {
  return concat("the 'forever' claims of rule '", rule,
                "' are stranded: no rule of this name, kind and namespace reads them "
                "now. To keep them, run 'stile export' with the old file and 'stile import' with the new");
}

std::vector<std::string> warn_of_changes(const Config& first, const Config& last, const Config& next) {
  const auto admin_address = [](const Config& config) { return config.admin ? config.admin->listen : Endpoint{}; };
  const bool listens_alike =
      std::ranges::is_permutation(first.listeners, next.listeners, {}, &Listener::address, &Listener::address);
  std::vector<std::string> warnings;
  for (const auto& [name, is_same] : {std::pair("listen", listens_alike),
                                      {"redis", first.redis == next.redis},
                                      {"data_dir", first.data_dir == next.data_dir},
                                      {"max_memory", first.max_memory == next.max_memory},
                                      {"workers", first.workers == next.workers},
                                      {"admin.listen", admin_address(first) == admin_address(next)}}) {
    if (!is_same) warnings.push_back(concat("the change to '", name, "' needs a restart; all else is in force"));
  }
  for (const Rule& rule : last.rules) {
    if (rule.kind->keeps_claims_forever &&
        std::ranges::count(next.rules, rule.record_prefix, &Rule::record_prefix) == 0) {
      warnings.push_back(stranded_claims_warning(rule.name));
    }
  }
  return warnings;
}

}  // namespace stile
