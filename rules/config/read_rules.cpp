#include "rules/config/readers.hpp"

namespace stile {
namespace {

void read_path(const Setting& item, Scope& scope) {
  const auto text = item.scalar();
  if (!text) return;
  const PathPattern& path = scope.paths.emplace_back(PathPattern::parse(*text));
  const auto is_odd = [](const PathPattern::Segment& segment) {
    return segment.text.empty() || segment.text.find_first_of("{}?#;\\/") != npos || segment.text == "." ||
           segment.text == "..";
  };
  if (contains(*text, '*')) {
    item.error("'path' takes no '*': a path covers all that is below it, and {name} stands for one segment");
  } else if (contains(*text, "/:")) {
    item.error("write a variable segment as {name}, not :name");
  } else if (!text->starts_with('/') || std::ranges::any_of(path.segments, is_odd) || path.segments.size() > 64) {
    item.must_be("a path such as /sms/send or /users/{name}/invite, without a query");
  }
}

void read_host(const Setting& item, Scope& scope) {
  static constexpr ByteSet kHostBytes = ByteSet::alphanumeric_and("-._[]:");
  const auto text = item.scalar();
  if (!text) return;
  const std::string_view host = scope.hosts.emplace_back(lowered(host_name(*text)));
  const std::string_view name = host.substr(host.starts_with("*.") ? 2 : 0);
  if (name.empty() || contains(*text, '/') || !kHostBytes.has_all(name))
    item.must_be(R"(a name such as api.example.com or "*.example.com")");
}

void read_methods(const Setting& methods, Scope& scope) {
  constexpr std::array<std::string_view, 7> kUsual{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"};
  for (const Setting& item : methods.list()) {
    const std::string& method = scope.methods.emplace_back(uppered(item.text("GET")));
    if (!is_token(method)) {
      item.must_be("a method or a list of them, such as [GET, POST]");
    } else if (std::ranges::count(kUsual, method) == 0) {
      item.findings().warnings.push_back(
          {item.line(), concat("'", method, "' is an unusual method", suggestion(method, kUsual))});
    }
  }
}

std::vector<Condition> read_conditions(const Setting& setting, const Config& config) {
  std::vector<Condition> conditions;
  const std::vector<Setting> members = setting.members();
  if (setting && members.empty()) setting.must_be("a mapping of keys to their values, such as {ip: 10.0.0.0/8}");
  for (const Setting& member : members) {
    Node name;
    name.type = Node::Type::scalar;
    name.line = member.line();
    name.text = member.name();
    const Key* key = read_key_name(Setting(&name, setting.name(), name.line, setting.findings()), config);
    if (key == nullptr) continue;
    Condition& condition = conditions.emplace_back(*key);
    for (const Setting& item : member.list()) {
      const auto text = item.scalar();
      const std::string problem = text ? condition.add(*text) : "";
      if (!problem.empty())
        item.error(concat(key->is_secret() ? "a value" : "'" + *text + "'", " for '", key->name, "' ", problem));
    }
  }
  return conditions;
}

const KindType* read_kind_type(Section& section) {
  const KindType* chosen = nullptr;
  std::vector<std::string_view> names;
  for (const KindType* type : kind_types()) {
    names.push_back(type->name);
    if (!section.has(type->name)) continue;
    if (chosen == nullptr) {
      chosen = type;
    } else {
      section.forbid(type->name, concat("cannot share a rule with '", chosen->name, "'; write two rules"));
    }
  }
  if (chosen != nullptr) return chosen;
  section.whole().error(concat("rule '", section.whole().name(), "' needs one of ", join(names, ", ")));
  return nullptr;
}

/// Tells a setting of another kind from a typo.
void forbid_other_kinds_settings(Section& section, const KindType* chosen) {
  for (const KindType* type : kind_types()) {
    if (chosen == nullptr) section[type->name];
    for (std::string_view names = type->settings; !names.empty();) {
      const std::string_view name = take_until(names, ' ');
      if (chosen == nullptr) section[name];
      if (chosen != nullptr) section.forbid(name, concat("does not apply to a '", chosen->name, "' rule"));
    }
  }
}

void gather_keys(const Setting& setting, Rule& rule) {
  for (const auto* conditions : {&rule.when, &rule.unless}) {
    for (const Condition& condition : *conditions) rule.reads.push_back(&condition.key());
  }
  rule.reads.insert(rule.reads.end(), rule.key.begin(), rule.key.end());
  rule.reads.insert(rule.reads.end(), rule.kind->inputs.begin(), rule.kind->inputs.end());
  for (const Key* key : rule.reads) {
    for (const PathPattern& path : rule.scope.paths) {
      if (key->source == Source::segment && !key->names.empty() && path.position_of(key->names[0].written()) == npos) {
        setting.error(concat("key '", key->name, "' reads {", key->names[0].written(), "}, which is not in the path ",
                             path.written));
      }
    }
  }
  rule.needs_body = rule.kind->is_guard() || std::ranges::any_of(rule.reads, &Key::needs_body);
}

void read_rule(const Setting& setting, Config& config) {
  static constexpr ByteSet kNameBytes = ByteSet::alphanumeric_and("-_.");
  Rule& rule = config.rules.emplace_back();
  rule.name = setting.name();
  rule.line = setting.line();
  rule.id = config.rules.size() - 1;
  if (rule.name.size() > 100 ||
      !std::ranges::all_of(rule.name, [](char c) { return kNameBytes.has(c) || is_high(c); })) {
    setting.error(concat("a rule's name is up to 100 letters, digits and - _ . which '", rule.name, "' is not"));
  }
  Section section(setting, "rule");
  read_paths_and_hosts(section, rule.scope);
  rule.scope.exact = section["exact"].flag();
  read_methods(section["methods"], rule.scope);
  rule.when = read_conditions(section["when"], config);
  rule.unless = read_conditions(section["unless"], config);
  rule.refuse = read_reply(section["refuse"]);

  rule.type = read_kind_type(section);
  if (rule.type != nullptr) {
    RuleSource source{section, config, rule};
    rule.kind = rule.type->read(source);
    rule.record_prefix = concat(config.name_space, ":", rule.name, ":", rule.kind->record_tag, ":");
    gather_keys(setting, rule);
  }
  rule.is_shadow = section["mode"].choice<bool>({"enforce", "shadow"}, false);
  forbid_other_kinds_settings(section, rule.type);
  section.finish();
  config.rule_index.add(rule.id, rule.scope);
}

}  // namespace

void read_paths_and_hosts(Section& section, Scope& scope) {
  const Setting paths = section["path"];
  if (paths) scope.paths.clear();
  for (const Setting& item : paths.list()) read_path(item, scope);
  for (const Setting& item : section["host"].list()) read_host(item, scope);
}

void read_rules(const Setting& rules, Config& config) {
  for (const Setting& setting : rules.members()) read_rule(setting, config);
  for (Rule& rule : config.rules) {
    if (rule.kind) rule.kind->link(config, rule, rules.findings());
  }
}

}  // namespace stile
