#include "rules/request/forwarding.hpp"

namespace stile {
namespace {

std::string_view take_last_member(std::string_view& list) {
  const std::size_t comma = list.rfind(',');
  const std::string_view member = list.substr(comma + 1);
  list = list.substr(0, comma == npos ? 0 : comma);
  return trim(member);
}

/// The `for` of one element of RFC 7239's header.
std::string_view forwarded_for(std::string_view element) {
  while (!element.empty()) {
    const std::string_view pair = trim(take_until(element, ';'));
    if (istarts_with(pair, "for=")) return unquoted(pair.substr(4));
  }
  return {};
}

}  // namespace

bool Forwarding::look_behind_proxy(Request& request) const {
  if (!trusts(request.client)) return false;
  request.client = client_behind(request.client, request.headers);
  request.forwarded_host = header_value(request.headers, "X-Forwarded-Host");
  return true;
}

Address Forwarding::client_behind(const Address& trusted_peer, Headers headers) const {
  const bool has_pairs = iequals(client_ip_header, "Forwarded");
  Address client = trusted_peer;
  for (; !headers.empty(); headers = headers.first(headers.size() - 1)) {
    if (!iequals(headers.back().name, client_ip_header)) continue;
    for (std::string_view list = headers.back().value; !list.empty();) {
      const std::string_view member = take_last_member(list);
      if (member.empty()) continue;
      const auto address = Address::parse(has_pairs ? forwarded_for(member) : member);
      if (!address) return client;
      client = *address;
      if (!trusts(client)) return client;
    }
  }
  return client;
}

}  // namespace stile
