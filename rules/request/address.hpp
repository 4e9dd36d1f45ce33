#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace stile {

/// An IP address. IPv4 is held in its IPv4-mapped form, so that both spellings are one value.
struct Address {
  std::array<std::uint8_t, 16> bytes{};

  /// Takes brackets, a port and a zone too, and drops them.
  static std::optional<Address> parse(std::string_view text);
  static Address from_v4(std::span<const std::uint8_t, 4> v4);

  [[nodiscard]] bool is_v4() const;
  [[nodiscard]] bool is_private() const;
  /// The first `bits` of the 128.
  [[nodiscard]] Address masked(int bits) const;
  /// Whom this address counts as: itself for IPv4, its network for IPv6.
  [[nodiscard]] Address counted_as(int ipv6_prefix) const { return is_v4() ? *this : masked(ipv6_prefix); }

  void append_to(std::string& out) const;
  bool operator==(const Address&) const = default;
};

struct Network {
  Address base;
  int bits = 0;  ///< Of the 128.

  /// "10.0.0.0/8", or one address.
  static std::optional<Network> parse(std::string_view text);
  [[nodiscard]] bool contains(const Address& address) const {
    return address.is_v4() == base.is_v4() && address.masked(bits) == base;
  }
};

bool any_contains(std::span<const Network> networks, const Address& address);

}  // namespace stile
