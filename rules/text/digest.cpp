#include "rules/text/digest.hpp"

#include <sodium.h>

#include <bit>
#include <cstdint>

namespace stile {
namespace {

static_assert(std::endian::native == std::endian::little, "digests and script arguments are little-endian");

const unsigned char* unsigned_bytes(const void* data) { return static_cast<const unsigned char*>(data); }

}  // namespace

Digest digest_of(std::initializer_list<std::string_view> pieces) {
  Digest digest{};
  crypto_generichash_state state;
  crypto_generichash_init(&state, nullptr, 0, digest.size());
  for (const std::string_view piece : pieces) {
    const std::uint64_t size = piece.size();
    crypto_generichash_update(&state, unsigned_bytes(&size), sizeof size);
    crypto_generichash_update(&state, unsigned_bytes(piece.data()), size);
  }
  crypto_generichash_final(&state, reinterpret_cast<unsigned char*>(digest.data()), digest.size());
  return digest;
}

std::string base64(std::string_view bytes) {
  std::string text(sodium_base64_encoded_len(bytes.size(), sodium_base64_VARIANT_ORIGINAL), '\0');
  sodium_bin2base64(text.data(), text.size(), unsigned_bytes(bytes.data()), bytes.size(),
                    sodium_base64_VARIANT_ORIGINAL);
  text.pop_back();
  return text;
}

void append_digest(std::string& out, const Digest& digest) {
  std::array<char, 32> text{};
  out += sodium_bin2base64(text.data(), text.size(), unsigned_bytes(digest.data()), digest.size(),
                           sodium_base64_VARIANT_URLSAFE_NO_PADDING);
}

}  // namespace stile
