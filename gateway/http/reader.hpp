#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "gateway/io/buffer.hpp"
#include "rules/function_ref.hpp"
#include "rules/request/message.hpp"

namespace stile {

/// Finds where a message's head ends, reading each byte once however slowly it arrives.
class HeadFinder {
 public:
  enum class Result { incomplete, found, too_large, malformed, timed_out };

  /// Drops blank lines before the head.
  Result find(Buffer& in, std::size_t limit);
  /// Once it is found.
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  std::size_t searched_ = 0;
  std::size_t line_ = 0;
  std::size_t size_ = 0;
};

constexpr std::size_t kLargestRequestHead = 32 << 10;
constexpr std::size_t kLargestReplyHead = 63 << 10;  // Beast throws on a field of 64 KiB.

enum class Framing { none, length, chunked, until_close };

/// A parsed head. The views last until the reader starts on another.
struct Head {
  std::string_view method;
  std::string_view target;
  int status = 0;
  std::string_view reason;
  bool is_http10 = false;

  /// The end-to-end fields, in order: without Host, framing, or any that concern one connection only.
  std::vector<Header> headers;
  std::string_view host;
  int host_count = 0;
  Framing framing = Framing::none;
  std::optional<std::uint64_t> length;  ///< As declared, even if no body follows.
  bool keeps_alive = false;
  bool expects_continue = false;
  bool upgrades_to_websocket = false;
};

/// Reads HTTP/1 messages with Beast, and refuses the unclear framing that Beast lets through.
class MessageReader {
 public:
  enum class Of { requests, replies };
  explicit MessageReader(Of side);
  ~MessageReader();

  /// Takes a whole head off `in`. Returns what is wrong with it, or nothing.
  std::string_view read_head(Buffer& in, std::size_t size, bool answers_head_request = false);
  [[nodiscard]] const Head& head() const { return head_; }

  /// Takes the body's bytes off `in`. False if they are malformed.
  bool read_body(Buffer& in, FunctionRef<void(std::string_view)> take);
  /// For bytes that went past the reader, or a body that ends with its connection.
  void skip(std::uint64_t count);
  void end_at_close() { is_done_ = true; }

  [[nodiscard]] bool is_done() const { return is_done_; }
  /// Of a body with a length.
  [[nodiscard]] std::uint64_t remaining() const { return remaining_; }
  /// Whole lines.
  [[nodiscard]] const std::string& trailers() const { return trailers_; }

 private:
  struct Parsers;
  template <bool kIsRequest>
  class Parser;

  Of side_;
  std::unique_ptr<Parsers> parsers_;
  std::string text_;
  std::string trailers_;
  Head head_;
  std::uint64_t remaining_ = 0;
  bool is_done_ = true;
};

/// Appends those of a `Head`'s headers that stay. Neighbours are copied together, as they stand in its text.
template <class Stays>
void copy_headers(Headers headers, std::string& out, const Stays& stays) {
  const char* begin = "";
  const char* end = begin;
  for (const Header& header : headers) {
    if (!stays(header)) continue;
    const auto& [name, value] = header;
    const bool is_usual = value.data() == name.end() + 2 && name.end()[1] == ' ' && *value.end() == '\r';
    if (name.data() != end || !is_usual) {
      out.append(begin, end - begin);
      begin = end = name.data();
    }
    if (is_usual) {
      end = value.end() + 2;
    } else {
      append_header(out, name, value);
    }
  }
  out.append(begin, end - begin);
}

inline void append_chunk(Buffer& out, std::string_view piece) {
  if (!piece.empty()) out.append(Decimal(piece.size(), 16), "\r\n", piece, "\r\n");
}

inline void append_last_chunk(Buffer& out, std::string_view trailers) { out.append("0\r\n", trailers, "\r\n"); }

}  // namespace stile
