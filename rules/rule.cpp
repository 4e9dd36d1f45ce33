#include "rules/rule.hpp"

namespace stile {
namespace {

std::string in_words(const Scope& scope) {
  std::vector<std::string> paths;
  for (const PathPattern& path : scope.paths) paths.push_back(path.written);
  std::string words = scope.methods.empty() ? "requests" : join(scope.methods, " or ") + " requests";
  if (scope.exact || paths != std::vector<std::string>{"/"})
    append(words, " to ", scope.exact ? "exactly " : "", join(paths, " or "));
  if (!scope.hosts.empty()) append(words, " on ", join(scope.hosts, " or "));
  return words;
}

std::string in_words(std::string_view opening, const std::vector<Condition>& conditions) {
  constexpr std::size_t kMostListed = 5;
  std::vector<std::string> parts;
  for (const Condition& condition : conditions) {
    const auto& values = condition.written();
    const bool is_listed = values.size() <= kMostListed && !condition.key().is_secret();
    parts.push_back(concat(condition.key().name, " is ",
                           is_listed ? join(values, " or ") : concat("on its list of ", Decimal(values.size()))));
  }
  return parts.empty() ? "" : concat(opening, join(parts, " and "));
}

}  // namespace

std::string Rule::sentence() const {
  std::vector<std::string> names;
  for (const Key* each : key) names.push_back(each->name);
  std::string words =
      concat("For ", in_words(scope), in_words(" when ", when), in_words(" unless ", unless), ": ",
             kind->describe(names.empty() ? "for everyone together" : "for each " + join(names, " and ")), ".");
  if (is_shadow) words += " In shadow mode: it only counts and logs.";
  if (allows_if_store_down) words += " Passes everything while Redis is away.";
  return words;
}

}  // namespace stile
