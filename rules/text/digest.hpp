#pragma once

#include <array>
#include <initializer_list>
#include <string>
#include <string_view>

namespace stile {

/// 128 bits of BLAKE2b. Digests are stored in Redis, so the function is part of the stored format.
using Digest = std::array<char, 16>;

/// Each piece is hashed with its length, so no two lists have the same digest.
Digest digest_of(std::initializer_list<std::string_view> pieces);

inline std::string_view bytes_of(const Digest& digest) { return {digest.data(), digest.size()}; }

std::string base64(std::string_view bytes);

/// Appends the digest as 22 characters of URL-safe base64.
void append_digest(std::string& out, const Digest& digest);

}  // namespace stile
