#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace stile {

/// Where to listen or connect: a host and port, or a Unix socket.
struct Endpoint {
  std::string host;  ///< An IPv6 address has no brackets here.
  int port = 0;
  std::string socket_path;

  /// "HOST:PORT" or "[::1]:PORT". The port may be left out if there is a default.
  static std::optional<Endpoint> parse(std::string_view text, int default_port = 0);
  [[nodiscard]] std::string to_string() const;
  bool operator==(const Endpoint&) const = default;
};

struct Url {
  std::string scheme;  ///< In lower case.
  std::string username;
  std::string password;
  std::string authority;  ///< The host and port as written.
  Endpoint endpoint;
  std::string target;  ///< The path and query; may be empty.

  static std::optional<Url> parse(std::string_view text);
  [[nodiscard]] bool is_tls() const { return scheme == "https" || scheme == "rediss"; }
  /// Without credentials or target, so fit for a log.
  [[nodiscard]] std::string origin() const { return scheme + "://" + endpoint.to_string(); }
};

}  // namespace stile
