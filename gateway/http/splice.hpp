#pragma once

#include "gateway/http/reader.hpp"
#include "gateway/io/stream.hpp"

namespace stile {

/// Moves a body from one socket to another inside the kernel, through a pipe on loan from its thread.
class Splice {
 public:
  /// Whether it is possible and worth it for that many bytes. Only then may one be made.
  static bool suits(const Stream& from, const Stream& to, std::uint64_t size);
  Splice(Stream& from, Stream& to);
  Splice(const Splice&) = delete;
  Splice& operator=(const Splice&) = delete;
  ~Splice();

  /// Moves the rest of the reader's body until that is done, or a socket stops it.
  Io move(MessageReader& reader);
  /// Whether it holds bytes, so that it was the receiver's socket that stopped it.
  [[nodiscard]] bool is_sending() const { return received_ > sent_; }

 private:
  Stream& from_;
  Stream& to_;
  Pipe pipe_;
  std::size_t received_ = 0;
  std::size_t sent_ = 0;
};

}  // namespace stile
