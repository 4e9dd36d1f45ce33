#pragma once

#include <optional>
#include <string_view>

#include "gateway/io/buffer.hpp"
#include "gateway/io/file.hpp"

namespace stile {

/// A request's body while the rules look at it: a small one in memory, a large one in an unnamed file in TMPDIR.
class Spool {
 public:
  ~Spool() { clear(); }

  void append(std::string_view piece);
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool is_large() const { return static_cast<bool>(file_); }
  /// The disk is full, or there is no temporary folder.
  [[nodiscard]] bool has_failed() const { return has_failed_; }

  /// All of it. A file is mapped until `unmap`, so only one body at a time is in a worker's memory.
  std::string_view map();
  void unmap();

  /// Appends the next piece to `out`. False if the file cannot be read.
  bool read(Buffer& out);
  [[nodiscard]] bool is_read() const { return read_ == size_; }
  void clear();

 private:
  void move_to_file();
  void fail();

  Buffer memory_;
  File file_;
  void* mapping_ = nullptr;
  std::size_t size_ = 0;
  std::size_t read_ = 0;
  bool has_failed_ = false;
};

}  // namespace stile
