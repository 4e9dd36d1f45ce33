#include "rules/config/readers.hpp"
#include "rules/text/json_writer.hpp"

namespace stile {
namespace {

/// YAML reads an unquoted `{name}` as a mapping.
bool is_bare_blank(const Node& node) {
  return node.type == Node::Type::map && node.items.size() == 1 && node.items[0].type == Node::Type::null &&
         lists("retry_after,code,to", node.items[0].name);
}

void write_json(const Node& node, JsonWriter& json) {
  if (is_bare_blank(node)) {
    const std::string blank = concat("{", node.items[0].name, "}");
    blank == "{retry_after}" ? json.raw(blank) : json.value(blank);
  } else if (node.type == Node::Type::map) {
    json.begin_object();
    for (const Node& member : node.items) write_json(member, json.key(member.name));
    json.end_object();
  } else if (node.type == Node::Type::list) {
    json.begin_array();
    for (const Node& item : node.items) write_json(item, json);
    json.end_array();
  } else {
    const auto [type, text] = json_scalar(node);
    type == JsonType::string ? json.value(text) : json.raw(text);
  }
}

}  // namespace

ReplyTest::Scalar json_scalar(const Node& node) {
  if (node.type == Node::Type::null) return {JsonType::null, "null"};
  if (!node.is_quoted && lists("true,false", node.text)) return {JsonType::boolean, lowered(node.text)};
  return {!node.is_quoted && is_json_number(node.text) ? JsonType::number : JsonType::string, node.text};
}

std::string read_json_text(const Setting& setting) {
  std::string text;
  JsonWriter json(text);
  write_json(*setting.node(), json);
  return text;
}

std::string read_header_lines(const Setting& setting) {
  std::string lines;
  for (const Setting& header : setting.members()) {
    if (!is_token(header.name())) header.error(concat("'", header.name(), "' is not a header's name"));
    if (lists("Content-Length,Transfer-Encoding,Connection,Host,Content-Type", header.name())) {
      header.error(concat("stile sets '", header.name(), "' itself",
                          iequals(header.name(), "Content-Type") ? "; a reply takes 'type'" : ""));
    }
    for (const Setting& item : header.list()) {
      const std::string value = item.text();
      if (std::ranges::any_of(value, is_control))
        item.error(concat("header '", header.name(), "' holds a line break or a control character"));
      append_header(lines, header.name(), value);
    }
  }
  return lines;
}

std::optional<ReplyTemplate> read_reply(const Setting& setting) {
  if (!setting) return std::nullopt;
  Section section(setting, "reply");
  ReplyTemplate reply;
  if (const Setting status = section["status"]) reply.status = status.whole(200, 599, 200);
  const Setting body = section["body"];
  const bool is_json = body.is(Node::Type::map) || body.is(Node::Type::list);
  if (body) reply.body = is_json ? read_json_text(body) : body.text();
  const Setting type = section["type"];
  reply.type = type.text(is_json ? "application/json" : "text/plain; charset=utf-8");
  if (!contains(reply.type, '/') || std::ranges::any_of(reply.type, is_control))
    type.must_be("a media type such as text/plain");
  if (type && !body) type.error("'type' needs a 'body'");
  reply.headers = read_header_lines(section["headers"]);
  section.finish();
  return reply;
}

}  // namespace stile
