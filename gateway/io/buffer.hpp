#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>

#include "gateway/io/recycler.hpp"
#include "rules/text/concat.hpp"

namespace stile {

/// A queue of bytes that holds memory only while it holds bytes.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { clear(); }

  [[nodiscard]] std::string_view view() const { return {data_ + begin_, size()}; }
  [[nodiscard]] std::size_t size() const { return end_ - begin_; }
  [[nodiscard]] bool empty() const { return begin_ == end_; }

  /// Room for at least that many more bytes, which `commit` then adds.
  std::span<char> prepare(std::size_t room) {
    if (capacity_ - end_ < room) {
      constexpr std::size_t kSmallest = 1024;
      const std::size_t capacity = recycler::rounded(std::max(size() + room, kSmallest));
      char* const larger = static_cast<char*>(recycler::take(capacity));
      const std::size_t kept = view().copy(larger, size());
      clear();
      std::tie(data_, end_, capacity_) = std::tuple(larger, kept, capacity);
    }
    return {data_ + end_, capacity_ - end_};
  }
  void commit(std::size_t count) {
    end_ += count;
    if (empty()) clear();
  }
  template <class... Pieces>
  void append(const Pieces&... pieces) {
    const std::size_t size = total_size(pieces...);
    if (size == 0) return;
    copy_pieces(prepare(size).data(), pieces...);
    end_ += size;
  }
  void consume(std::size_t count) {
    begin_ += count;
    if (empty()) clear();
  }
  void clear() {
    if (data_ != nullptr) recycler::give(std::exchange(data_, nullptr), capacity_);
    begin_ = end_ = capacity_ = 0;
  }
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  char* data_ = nullptr;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace stile
