#include "rules/config/url.hpp"

#include "rules/request/address.hpp"
#include "rules/text/concat.hpp"
#include "rules/text/percent.hpp"

namespace stile {

std::optional<Endpoint> Endpoint::parse(std::string_view text, int default_port) {
  static constexpr ByteSet kNameBytes = ByteSet::alphanumeric_and("-._");
  const bool is_bracketed = text.starts_with('[');
  const std::size_t end = is_bracketed ? text.find(']') : text.find(':');
  if (is_bracketed && (end == npos || !Address::parse(text.substr(0, end + 1)))) return std::nullopt;
  const std::string_view host = is_bracketed ? text.substr(1, end - 1) : text.substr(0, end);
  const std::string_view rest = text.substr(host.size() + (is_bracketed ? 2 : 0));
  const long port = rest.empty() ? default_port : rest.starts_with(':') ? parse_whole(rest.substr(1)).value_or(0) : 0;
  if (host.empty() || (!is_bracketed && !kNameBytes.has_all(host)) || port < 1 || port > 65535) return std::nullopt;
  return Endpoint{std::string(host), static_cast<int>(port), {}};
}

std::string Endpoint::to_string() const {
  if (!socket_path.empty()) return socket_path;
  return concat(contains(host, ':') ? "[" + host + "]" : host, ":", Decimal(port));
}

std::optional<Url> Url::parse(std::string_view text) {
  const std::size_t separator = text.find("://");
  if (separator == npos || std::ranges::any_of(text, is_control)) return std::nullopt;
  Url url;
  url.scheme = lowered(text.substr(0, separator));
  text.remove_prefix(separator + 3);
  if (url.scheme == "unix") {
    url.endpoint.socket_path = text;
    return text.empty() ? std::nullopt : std::optional(url);
  }
  std::string_view authority = text.substr(0, text.find_first_of("/?"));
  url.target = text.substr(authority.size());
  if (const std::size_t at = authority.rfind('@'); at != npos) {
    std::string_view credentials = authority.substr(0, at);
    percent_decode(take_until(credentials, ':'), Plus::kept, url.username);
    percent_decode(credentials, Plus::kept, url.password);
    authority.remove_prefix(at + 1);
  }
  const auto endpoint = Endpoint::parse(authority, url.scheme == "http" ? 80 : url.scheme == "https" ? 443 : 6379);
  if (!endpoint || contains(url.target, ' ')) return std::nullopt;
  url.authority = authority;
  url.endpoint = *endpoint;
  return url;
}

}  // namespace stile
