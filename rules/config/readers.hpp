#pragma once

#include "rules/config/load.hpp"
#include "rules/config/setting.hpp"

// The parts of the loader, one for each part of the file.
namespace stile {

void read_server(Section& top, const Surroundings& surroundings, Config& config);
void read_redis(Section& top, const Surroundings& surroundings, Config& config);
void read_keys(const Setting& keys, Config& config);
void read_rules(const Setting& rules, Config& config);

/// Warns of what is valid but is likely a slip.
void advise(const Config& config, Findings& findings);

/// The key that a setting names; null after an error.
const Key* read_key_name(const Setting& setting, const Config& config);
void read_paths_and_hosts(Section& section, Scope& scope);
Judge read_judge(Section& rule);
std::optional<ReplyTemplate> read_reply(const Setting& setting);
/// A mapping of names to values, as header lines.
std::string read_header_lines(const Setting& setting);
/// A mapping or list as JSON text.
std::string read_json_text(const Setting& setting);
/// The JSON type of a scalar as it was typed, and its text as JSON would spell it.
ReplyTest::Scalar json_scalar(const Node& node);
Endpoint read_endpoint(const Setting& setting, int default_port = 0);
std::string read_file_path(const Setting& setting, const Surroundings& surroundings, std::string_view fallback = {});

}  // namespace stile
