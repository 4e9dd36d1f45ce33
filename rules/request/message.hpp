#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rules/request/address.hpp"
#include "rules/text/concat.hpp"

namespace stile {

struct Header {
  std::string_view name;
  std::string_view value;
};
using Headers = std::span<const Header>;

/// CGI-style apps cannot tell `X_Name` or `X.Name` from `X-Name`.
constexpr bool is_header_named(std::string_view name, std::string_view wanted) {
  const auto plain = [](char c) { return is_letter(c) || is_digit(c) ? to_lower(c) : '-'; };
  return name.size() == wanted.size() &&
         (name == wanted ||
          std::equal(name.begin(), name.end(), wanted.begin(), [&](char a, char b) { return plain(a) == plain(b); }));
}

inline bool is_spelled_with_dashes(std::string_view name) {
  static constexpr ByteSet kUsual = ByteSet::alphanumeric_and("-");
  return kUsual.has_all(name);
}

constexpr bool overrides_method(std::string_view name) {
  return is_header_named(name, "X-HTTP-Method-Override") || is_header_named(name, "X-HTTP-Method") ||
         is_header_named(name, "X-Method-Override");
}

/// Whether the header is about one connection, and so gone before any rule looks.
constexpr bool is_hop_by_hop(std::string_view name) {
  return lists("Content-Length,Transfer-Encoding,Connection,Upgrade,TE,Keep-Alive,Proxy-Connection,Expect", name);
}

/// The first line with this name; empty if there is none.
inline std::string_view header_value(Headers headers, std::string_view name) {
  for (const Header& header : headers) {
    if (iequals(header.name, name)) return header.value;
  }
  return {};
}

inline void append_header(std::string& lines, std::string_view name, std::string_view value) {
  append(lines, name, ": ", value, "\r\n");
}

/// The reverse of `append_header`.
inline std::vector<Header> split_header_lines(std::string_view lines) {
  std::vector<Header> headers;
  while (!lines.empty()) {
    std::string_view line = take_until(lines, '\n');
    const std::string_view name = take_until(line, ':');
    headers.push_back({name, trim(line)});
  }
  return headers;
}

/// A request's head, as views into memory that the caller keeps.
struct Request {
  std::string_view method;
  std::string_view path;
  std::string_view query;
  std::string_view host;
  std::string_view forwarded_host;  ///< From a trusted proxy only.
  Headers headers;
  bool has_body = false;
  Address client;

  void set_target(std::string_view target) {
    path = take_until(target, '?');
    query = target;
  }

  [[nodiscard]] bool is_preflight() const {
    return method == "OPTIONS" && !has_body && !header_value(headers, "Origin").empty() &&
           !header_value(headers, "Access-Control-Request-Method").empty() &&
           std::ranges::none_of(headers, overrides_method, &Header::name);
  }
};

/// "Shop.Example.:8443" as "Shop.Example".
constexpr std::string_view host_name(std::string_view host) {
  host = host.starts_with('[') ? host.substr(0, host.find(']') + 1) : before(host, ':');
  while (host.ends_with('.')) host.remove_suffix(1);
  return host;
}

}  // namespace stile
