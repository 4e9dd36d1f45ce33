#pragma once

#include <string>
#include <vector>

#include "rules/request/message.hpp"

namespace stile {

/// Whose word is taken for who the client is.
struct Forwarding {
  std::vector<Network> trusted_proxies;
  std::string client_ip_header = "X-Forwarded-For";

  [[nodiscard]] bool trusts(const Address& peer) const { return any_contains(trusted_proxies, peer); }

  /// If the request's `client` is a trusted proxy, takes its word for the client and the host, and gives true.
  bool look_behind_proxy(Request& request) const;
  /// The last address in `client_ip_header` that is not trusted. An entry that is no address ends the search at the
  /// proxy that wrote it, since what stands to its left is the client's own claim.
  [[nodiscard]] Address client_behind(const Address& trusted_peer, Headers headers) const;
};

}  // namespace stile
