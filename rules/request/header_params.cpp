#include "rules/request/header_params.hpp"

#include "rules/text/ascii.hpp"

namespace stile {
namespace {

constexpr std::size_t kMostParams = 16;

/// Takes a quoted string off the front of `rest`. Escapes stay in the value: only some parsers undo them.
std::optional<std::string_view> take_quoted(std::string_view& rest) {
  std::size_t end = 1;
  while (end < rest.size() && rest[end] != '"') end += rest[end] == '\\' ? 2 : 1;
  if (end >= rest.size()) return std::nullopt;
  const std::string_view value = rest.substr(1, end - 1);
  rest.remove_prefix(end + 1);
  if (!trim(take_until(rest, ';')).empty()) return std::nullopt;
  return value;
}

std::optional<std::string_view> take_value(std::string_view& rest) {
  rest = trim(rest);
  if (rest.starts_with('"')) return take_quoted(rest);
  const std::string_view value = trim(take_until(rest, ';'));
  if (contains(value, '"') || contains(value, ',')) return std::nullopt;
  return value;
}

}  // namespace

std::optional<HeaderParams> HeaderParams::parse(std::string_view text) {
  HeaderParams parsed;
  parsed.main = lowered(trim(take_until(text, ';')));
  if (contains(parsed.main, ',')) return std::nullopt;
  while (!text.empty()) {
    const bool has_value = contains(before(text, ';'), '=');
    const std::string_view written = take_until(text, has_value ? '=' : ';');
    std::string name = lowered(trim(written));
    if (name.empty() && !has_value) continue;
    const bool is_loose =
        !has_value || written.empty() || is_blank(written.back()) || (!text.empty() && is_blank(text[0]));
    const Shape shape = is_loose ? Shape::loose : text.starts_with('"') ? Shape::quoted : Shape::bare;
    const auto value = has_value ? take_value(text) : "";
    const bool is_name = has_value ? is_token(name) : !contains(name, '"');
    if (!is_name || !value || parsed.find(name) != nullptr || parsed.params.size() == kMostParams) return std::nullopt;
    parsed.params.push_back({std::move(name), std::string(*value), shape});
  }
  return parsed;
}

const std::string* HeaderParams::find(std::string_view name) const {
  const auto found = std::ranges::find(params, name, &Param::name);
  return found == params.end() ? nullptr : &found->value;
}

Charset charset_of(const HeaderParams& content_type) {
  const std::string* name = content_type.find("charset");
  if (name == nullptr || name->empty() || lists("utf-8,utf8", *name)) return Charset::utf8;
  for (const std::string_view family : {"us-ascii", "ascii", "iso-8859-", "iso8859", "latin", "windows-125", "cp125",
                                        "gb", "big5", "shift_jis", "windows-31j", "euc-", "koi8-"}) {
    if (istarts_with(*name, family)) return Charset::ascii_superset;
  }
  return Charset::foreign;
}

}  // namespace stile
