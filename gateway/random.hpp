#pragma once

#include <sodium.h>

#include <bit>
#include <cstdint>
#include <random>

#include "rules/kinds/kind.hpp"

namespace stile {

/// Codes come from the kernel's generator. Tokens only have to be unique, so they count on from a random start.
class Random : public Chance {
 public:
  Random() {
    randombytes_buf(&token_, sizeof token_);
    std::seed_seq seed{randombytes_random(), randombytes_random(), randombytes_random(), randombytes_random()};
    quick_.seed(seed);
  }

  void append_token(std::string& out) override {
    ++token_.serial;
    out.append(std::bit_cast<std::array<char, sizeof token_>>(token_).data(), kTokenSize);
  }
  unsigned below(unsigned bound) override { return randombytes_uniform(bound); }

  /// For request IDs and jitter, never for secrets.
  std::uint64_t quick() { return quick_(); }

 private:
  struct {
    std::uint64_t serial;
    std::uint64_t origin;
  } token_{};
  std::mt19937_64 quick_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): seeded above
};

}  // namespace stile
