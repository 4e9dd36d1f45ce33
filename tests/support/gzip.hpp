#pragma once

#include <zlib.h>

#include <string>

namespace stile::test {

enum class Wrapper { zlib = MAX_WBITS, gzip = 16 + MAX_WBITS };

/// `comment` goes into a gzip header as it stands.
inline std::string compressed(std::string text, Wrapper wrapper = Wrapper::gzip, std::string comment = {}) {
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, static_cast<int>(wrapper), MAX_MEM_LEVEL, Z_FIXED);
  gz_header header{};
  header.comment = reinterpret_cast<Bytef*>(comment.data());
  if (!comment.empty()) deflateSetHeader(&stream, &header);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

}  // namespace stile::test
