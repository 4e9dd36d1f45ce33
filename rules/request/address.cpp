#include "rules/request/address.hpp"

#include <arpa/inet.h>

#include "rules/text/ascii.hpp"

namespace stile {
namespace {

constexpr std::array<std::uint8_t, 12> kMappedPrefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

std::string_view without_port(std::string_view text) {
  if (text.starts_with('[')) return before(text.substr(1), ']');
  return text.find(':') == text.rfind(':') ? before(text, ':') : text;
}

}  // namespace

std::optional<Address> Address::parse(std::string_view text) {
  if (contains(text, ':') || text.starts_with('[')) text = without_port(text);
  const bool v6 = contains(text, ':');
  if (v6) text = before(text, '%');
  std::array<char, INET6_ADDRSTRLEN> terminated{};
  if (text.size() >= terminated.size() || contains(text, '\0')) return std::nullopt;
  std::ranges::copy(text, terminated.begin());
  Address address;
  std::ranges::copy(kMappedPrefix, address.bytes.begin());
  std::uint8_t* target = address.bytes.data() + (v6 ? 0 : kMappedPrefix.size());
  if (inet_pton(v6 ? AF_INET6 : AF_INET, terminated.data(), target) != 1) return std::nullopt;
  return address;
}

Address Address::from_v4(std::span<const std::uint8_t, 4> v4) {
  Address address;
  std::ranges::copy(v4, std::ranges::copy(kMappedPrefix, address.bytes.begin()).out);
  return address;
}

bool Address::is_v4() const { return std::equal(kMappedPrefix.begin(), kMappedPrefix.end(), bytes.begin()); }

bool Address::is_private() const {
  static const std::array networks{*Network::parse("127.0.0.0/8"),   *Network::parse("10.0.0.0/8"),
                                   *Network::parse("172.16.0.0/12"), *Network::parse("192.168.0.0/16"),
                                   *Network::parse("100.64.0.0/10"), *Network::parse("::1"),
                                   *Network::parse("fc00::/7")};
  return any_contains(networks, *this);
}

Address Address::masked(int bits) const {
  Address network = *this;
  for (std::size_t at = bits / 8; at < bytes.size(); ++at) {
    network.bytes[at] &= at * 8 < static_cast<std::size_t>(bits) ? 0xff00U >> (bits % 8) : 0;
  }
  return network;
}

void Address::append_to(std::string& out) const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (!is_v4()) {
    out += inet_ntop(AF_INET6, bytes.data(), text.data(), text.size());
    return;
  }
  // inet_ntop goes through sprintf, which costs more than the rest of a rule's work in the gateway.
  char* next = text.data();
  for (std::size_t at = kMappedPrefix.size(); at < bytes.size(); ++at) {
    next = std::to_chars(next, next + 3, bytes[at]).ptr;
    *next++ = '.';
  }
  out.append(text.data(), next - text.data() - 1);
}

std::optional<Network> Network::parse(std::string_view text) {
  const bool has_length = stile::contains(text, '/');
  const std::string_view written = take_until(text, '/');
  const auto address = Address::parse(written);
  if (!address || without_port(written) != written) return std::nullopt;
  const long width = stile::contains(written, ':') ? 128 : 32;
  const auto length = has_length ? parse_whole(text) : width;
  if (!length || *length > width) return std::nullopt;
  const int bits = static_cast<int>(*length + 128 - width);
  return Network{address->masked(bits), bits};
}

bool any_contains(std::span<const Network> networks, const Address& address) {
  return std::ranges::any_of(networks, [&](const Network& network) { return network.contains(address); });
}

}  // namespace stile
