#include "rules/request/content_coding.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <memory>

namespace stile {
namespace {

constexpr std::string_view kCodings = "gzip,x-gzip,deflate";
// Java clients often put the charset here.
constexpr std::string_view kNoCodings = "identity,utf-8,utf8";

Decoding inflate_all(std::string_view packed, std::size_t limit, std::string& out) {
  z_stream stream{};
  constexpr int kZlibOrGzipHeader = 32 + MAX_WBITS;
  if (inflateInit2(&stream, kZlibOrGzipHeader) != Z_OK) return Decoding::undecodable;
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  out.clear();
  int status = Z_OK;
  while (status == Z_OK && stream.total_out <= limit) {
    out.resize(std::min(limit + 1, std::max(out.size() * 2, packed.size() * 4)));
    stream.next_out = reinterpret_cast<Bytef*>(out.data() + stream.total_out);
    stream.avail_out = static_cast<uInt>(out.size() - stream.total_out);
    status = inflate(&stream, Z_NO_FLUSH);
  }
  out.resize(stream.total_out);
  if (out.size() > limit) return Decoding::too_large;
  // Some apps read on into a second gzip member and others stop at the first.
  return status == Z_STREAM_END && stream.avail_in == 0 ? Decoding::done : Decoding::undecodable;
}

}  // namespace

Decoding decode_content(Headers headers, std::size_t limit, std::string_view& body, std::string& storage) {
  int codings = 0;
  for (const auto& [name, value] : headers) {
    if (body.empty() || !is_header_named(name, "Content-Encoding") || value.empty() || lists(kNoCodings, value))
      continue;
    if (!lists(kCodings, value) || ++codings > 1) return Decoding::undecodable;
  }
  if (codings == 0) return Decoding::done;
  const Decoding result = inflate_all(body, limit, storage);
  body = storage;
  return result;
}

std::string decodable_codings(std::string_view accept_encoding) {
  std::string kept;
  while (!accept_encoding.empty()) {
    const std::string_view member = trim(take_until(accept_encoding, ','));
    if (lists(kCodings, trim(before(member, ';')))) append(kept, kept.empty() ? "" : ", ", member);
  }
  return kept.empty() ? "identity" : kept;
}

}  // namespace stile
