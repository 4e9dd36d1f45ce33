#include "rules/request/multipart.hpp"

#include "rules/text/concat.hpp"

namespace stile {
namespace {

constexpr std::size_t kLongestPartHead = 8192;
constexpr std::size_t kLongestBoundary = 200;

using Shape = HeaderParams::Shape;

/// Whether some parser finds another name than we do: one that searches the text for `name=`, knows no escapes, takes
/// single quotes, or ends a bare value at the first byte that no token has.
bool could_hide_a_name(const HeaderParams::Param& param) {
  const std::string value = lowered(param.value);
  if (param.name == "name") {
    const bool is_whole =
        param.shape == Shape::quoted || (param.shape == Shape::bare && is_token(value) && value[0] != '\'');
    return !is_whole || contains(value, '\\') || contains(value, "=?") || contains(value, "name=");
  }
  if (param.name.starts_with("filename")) return contains(value, ';') && contains(value, "name=");
  return contains(param.name + value, "name");
}

bool read_disposition(std::string_view value, std::optional<HeaderParams>& disposition, Part& part) {
  if (disposition) return false;
  disposition = HeaderParams::parse(value);
  if (!disposition || contains(disposition->main, '=') || std::ranges::any_of(disposition->params, could_hide_a_name)) {
    return false;
  }
  for (const HeaderParams::Param& param : disposition->params) {
    if (param.name == "name") part.name = param.value;
    if (!param.name.starts_with("filename")) continue;
    part.filename = param.value;
    part.is_file = true;
  }
  // Only a file has more to it than its name, such as a size and a date.
  return disposition->find("name") != nullptr && (part.is_file || disposition->params.size() == 1);
}

bool read_part(std::string_view text, FunctionRef<void(const Part&)> visit) {
  const std::size_t head_size = find_text(text.substr(0, kLongestPartHead), "\r\n\r\n");
  if (head_size == npos) return false;
  // Rack takes these words for the header wherever they stand.
  constexpr std::string_view kDisposition = "content-disposition:";
  const std::string lower = lowered(text.substr(0, head_size));
  if (lower.find(kDisposition) != lower.rfind(kDisposition)) return false;
  Part part;
  part.content = text.substr(head_size + 4);
  std::optional<HeaderParams> disposition;
  for (std::string_view head = text.substr(0, head_size + 2); !head.empty();) {
    std::string_view line = take_until(head, '\n');
    if (line.find('\r') != line.size() - 1 || !contains(line, ':')) return false;
    const std::string_view name = take_until(line, ':');
    if (!is_token(name)) return false;
    if (iequals(name, "Content-Disposition")) {
      if (!read_disposition(line, disposition, part)) return false;
    } else if (iequals(name, "Content-Transfer-Encoding")) {
      part.is_encoded |= !lists("7bit,8bit,binary", trim(line));
    } else if (iequals(name, "Content-Type")) {
      const auto type = HeaderParams::parse(line);
      part.is_encoded |= !type || type->main.starts_with("multipart/");
      if (type) part.charset = std::max(part.charset, charset_of(*type));
    }
  }
  if (disposition) visit(part);
  return disposition.has_value();
}

/// PHP takes the boundary from the first "boundary" in the header, wherever it stands, and with any spaces.
const HeaderParams::Param* sole_boundary(const HeaderParams& content_type) {
  const HeaderParams::Param* boundary = nullptr;
  for (const HeaderParams::Param& param : content_type.params) {
    if (param.name == "boundary") {
      boundary = &param;
    } else if (contains(concat(param.name, lowered(param.value)), "boundary")) {
      return nullptr;
    }
  }
  if (boundary == nullptr || boundary->shape == Shape::loose || contains(content_type.main, "boundary")) return nullptr;
  const std::string& text = boundary->value;
  const bool is_plain = !text.empty() && text.size() <= kLongestBoundary && !contains(text, '\\') && trim(text) == text;
  return is_plain ? boundary : nullptr;
}

/// As much of the boundary as every parser reads, or all of it if some would read none.
std::string_view stem_of(const HeaderParams::Param& boundary) {
  const auto ends = [&](char c) {
    return boundary.shape == Shape::quoted ? c == ';' || c == ',' : !kTokenBytes.has(c);
  };
  const std::string_view stem(boundary.value.begin(), std::ranges::find_if(boundary.value, ends));
  return stem.empty() ? boundary.value : stem;
}

}  // namespace

// One strict rule covers the ways in which parsers differ on delimiters: wherever `--` and the boundary's stem stand in
// the body, they must begin a well-formed delimiter line.
bool read_multipart(std::string_view body, const HeaderParams& content_type, FunctionRef<void(const Part&)> visit) {
  const HeaderParams::Param* boundary = sole_boundary(content_type);
  if (boundary == nullptr) return false;
  const std::string delimiter = "--" + boundary->value;
  const std::string opening = concat("--", stem_of(*boundary));
  const auto next_delimiter = [&](std::string_view text) {
    const std::size_t found = find_text(text, opening);
    return found != npos && text.substr(found).starts_with(delimiter) ? found : npos;
  };
  const std::size_t first = next_delimiter(body);
  if (first == npos) return false;
  const std::string_view preamble = body.substr(0, first);
  if (!preamble.empty() && (!preamble.ends_with("\r\n") || contains(preamble, ':'))) return false;
  for (std::string_view rest = body.substr(first + delimiter.size());;) {
    if (rest.starts_with("--")) return trim(rest.substr(2)).empty();
    const std::size_t end = next_delimiter(rest);
    if (end == npos || end < 4 || !rest.starts_with("\r\n") || rest.substr(end - 2, 2) != "\r\n") return false;
    if (!read_part(rest.substr(2, end - 4), visit)) return false;
    rest.remove_prefix(end + delimiter.size());
  }
}

}  // namespace stile
