#include "rules/request/multipart.hpp"

#include "rules/text/percent.hpp"

namespace stile {
namespace {

constexpr std::size_t kLongestPartHead = 8192;
constexpr std::size_t kLongestBoundary = 200;

/// Whether a parser that searches the text for `name=`, or that knows no escapes, finds another name than we do.
bool could_hide_a_name(const HeaderParams::Param& param) {
  const std::string value = lowered(param.value);
  if (param.name == "name") return contains(value, '\\') || contains(value, "=?") || contains(value, "name=");
  if (param.name.starts_with("filename")) return contains(value, ';') && contains(value, "name=");
  return true;
}

bool read_disposition(std::string_view value, std::optional<HeaderParams>& disposition, Part& part) {
  if (disposition) return false;
  disposition = HeaderParams::parse(value);
  if (!disposition || std::ranges::any_of(disposition->params, could_hide_a_name)) return false;
  for (const auto& [name, text] : disposition->params) {
    (name == "name" ? part.name : part.filename) = text;
    part.is_file |= name != "name";
  }
  return disposition->find("name") != nullptr;
}

bool read_part(std::string_view text, FunctionRef<void(const Part&)> visit) {
  const std::size_t head_size = find_text(text.substr(0, kLongestPartHead), "\r\n\r\n");
  if (head_size == npos) return false;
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

/// PHP takes the boundary from the first "boundary" in the header, wherever it stands.
const std::string* sole_boundary(const HeaderParams& content_type) {
  for (const auto& [name, value] : content_type.params) {
    if (name != "boundary" && contains(name + lowered(value), "boundary")) return nullptr;
  }
  const std::string* boundary = content_type.find("boundary");
  const bool is_plain = boundary != nullptr && !boundary->empty() && boundary->size() <= kLongestBoundary &&
                        !contains(*boundary, '\\') && trim(*boundary) == *boundary;
  return is_plain ? boundary : nullptr;
}

}  // namespace

// One strict rule covers the ways in which parsers differ on delimiters: wherever `--boundary` stands in the body, it
// must be a well-formed delimiter line.
bool read_multipart(std::string_view body, const HeaderParams& content_type, FunctionRef<void(const Part&)> visit) {
  const std::string* boundary = sole_boundary(content_type);
  if (boundary == nullptr) return false;
  const std::string delimiter = "--" + *boundary;
  const std::size_t first = find_text(body, delimiter);
  if (first == npos) return false;
  const std::string_view preamble = body.substr(0, first);
  if (!preamble.empty() && (!preamble.ends_with("\r\n") || contains(preamble, ':'))) return false;
  for (std::string_view rest = body.substr(first + delimiter.size());;) {
    if (rest.starts_with("--")) return trim(rest.substr(2)).empty();
    const std::size_t end = find_text(rest, delimiter);
    if (end == npos || end < 4 || !rest.starts_with("\r\n") || rest.substr(end - 2, 2) != "\r\n") return false;
    if (!read_part(rest.substr(2, end - 4), visit)) return false;
    rest.remove_prefix(end + delimiter.size());
  }
}

}  // namespace stile
