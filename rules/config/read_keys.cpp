#include "rules/config/readers.hpp"
#include "rules/keys/phone.hpp"

namespace stile {
namespace {

constexpr std::size_t kMostNames = 32;

void read_names(const Setting& setting, Key& key) {
  for (const Setting& item : setting.list()) {
    const auto name = item.scalar();
    if (!name) continue;
    if (trim(*name).empty() || name->ends_with("[]") || (key.source == Source::header && !is_token(*name)))
      item.must_be("a name");
    if (key.source == Source::header && is_hop_by_hop(*name)) item.must_be("a header that is meant for the app");
    key.names.emplace_back(*name);
  }
  if (key.names.size() > (key.source == Source::segment ? 1 : kMostNames)) setting.error("too many names for one key");
}

void read_source(Section& section, Key& key) {
  int sources = 0;
  for (const auto& [name, source] : {std::pair("param", Source::param),
                                     {"header", Source::header},
                                     {"cookie", Source::cookie},
                                     {"segment", Source::segment},
                                     {"request", Source::request}}) {
    const Setting setting = section[name];
    if (!setting) continue;
    ++sources;
    key.source = source;
    if (source == Source::request) {
      Section request(setting, "request");
      for (const Setting& item : request["ignore"].list(Setting::Empty::is_fine)) key.names.emplace_back(item.text());
      request.finish();
    } else {
      read_names(setting, key);
    }
  }
  if (sources != 1) {
    section.whole().error(
        concat("key '", key.name, "' takes exactly one of param, header, cookie, segment and request"));
  }
}

void read_normal_form(Section& section, Key& key) {
  if (key.source == Source::request) {
    for (const char* name : {"as", "missing", "refuse"}) section.forbid(name, "does not apply to a fingerprint");
  }
  const bool is_typed_by_people = key.source == Source::param || key.source == Source::segment;
  key.form = section["as"].choice({"text", "exact", "phone", "email", "mailbox", "number", "ip"},
                                  is_typed_by_people ? Form::text : Form::exact);
  if (key.form != Form::phone) {
    for (const char* name : {"region", "country_param"}) section.forbid(name, "needs 'as: phone'");
  }
  const Setting region = section["region"];
  key.region = uppered(region.text());
  if (region.is(Node::Type::scalar) && !is_phone_region(key.region))
    region.must_be("a country code such as CN, US or GB");
  if (const Setting country = section["country_param"]) {
    if (key.source != Source::param) country.error("'country_param' needs a key that reads a 'param'");
    key.country_param.emplace(country.text());
  }
}

}  // namespace

const Key* read_key_name(const Setting& setting, const Config& config) {
  const auto name = setting.scalar();
  if (!name) return nullptr;
  std::vector<std::string_view> names;
  for (const Key& key : config.keys) {
    if (key.name == *name) return &key;
    names.emplace_back(key.name);
  }
  const std::string nearest = suggestion(*name, names);
  setting.error(concat("there is no key '", *name, "'", nearest.empty() ? "; define it under 'keys'" : nearest));
  return nullptr;
}

void read_keys(const Setting& keys, Config& config) {
  const auto add = [&](std::string name, Source source, Form form) -> Key& {
    Key& key = config.keys.emplace_back();
    key.name = std::move(name);
    key.source = source;
    key.form = form;
    key.ipv6_prefix = config.ipv6_prefix;
    return key;
  };
  add("ip", Source::ip, Form::ip);
  add("request", Source::request, Form::exact);
  for (const Setting& setting : keys.members()) {
    if (setting.name() == "ip" || setting.name() == "request") {
      setting.error(concat("'", setting.name(), "' is a built-in key; give this one another name"));
    }
    Key& key = add(setting.name(), Source::param, Form::text);
    key.line = setting.line();
    Section section(setting, "key");
    read_source(section, key);
    read_normal_form(section, key);
    key.missing = section["missing"].choice({"refuse", "skip", "ip"}, Missing::refuse);
    key.refuse = read_reply(section["refuse"]);
    section.finish();
  }
}

}  // namespace stile
