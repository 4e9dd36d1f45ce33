#include "gateway/operations/operations.hpp"
#include "rules/text/json_writer.hpp"

namespace stile {

Report describe_file(const Setup& setup) {
  Report report;
  JsonWriter json(report.json);
  json.begin_object().key("rules").begin_array();
  for (const Rule& rule : setup.config->rules) {
    json.begin_object().field("name", rule.name).field("sentence", rule.sentence()).end_object();
    append(report.text, rule.name, "\n  ", rule.sentence(), "\n");
  }
  json.end_array().key("warnings").begin_array();
  for (const std::string& warning : setup.warnings) {
    json.value(warning);
    append(report.text, warning, "\n");
  }
  json.end_array().end_object();
  append(report.text, setup.file.string(), " is valid",
         setup.config->rules.empty() ? "; it has no rules, so everything passes" : "", ".\n");
  return report;
}

}  // namespace stile
