#include "rules/text/mask.hpp"

#include "rules/text/concat.hpp"
#include "rules/text/percent.hpp"

namespace stile {
namespace {

constexpr int kFewestPhoneDigits = 7;

bool looks_personal(std::string_view segment) {
  std::string decoded;
  if (contains(segment, '%')) {
    percent_decode(segment, Plus::kept, decoded);
    segment = decoded;
  }
  int digits = 0;
  for (const char c : segment) {
    digits = is_letter(c) ? 0 : digits + (is_digit(c) ? 1 : 0);
    if (c == '@' || digits == kFewestPhoneDigits) return true;
  }
  return false;
}

}  // namespace

std::string masked(std::string_view value, bool is_email) {
  const std::size_t at = is_email ? value.rfind('@') : npos;
  const std::string_view secret = value.substr(0, at);
  const std::size_t head = std::min<std::size_t>(secret.size() / 3, 4);
  const std::size_t tail = at == npos ? std::min<std::size_t>(secret.size() / 5, 2) : 0;
  return concat(printable(secret.substr(0, head)), "…", printable(value.substr(secret.size() - tail, 64)));
}

void append_masked_path(std::string& out, std::string_view path) {
  static constexpr ByteSet kPlain = ByteSet::alphanumeric_and("!$%&'()*+,-.:=_~");
  constexpr std::size_t kLongestLogged = 1024;
  for (const std::size_t start = out.size(); !path.empty() && out.size() - start < kLongestLogged;) {
    const bool has_slash = contains(path, '/');
    const std::string_view segment = before(take_until(path, '/'), ';').substr(0, kLongestLogged);
    percent_encode(looks_personal(segment) ? "*" : segment, kPlain, out);
    if (has_slash) out += '/';
  }
}

}  // namespace stile
