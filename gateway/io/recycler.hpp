#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <new>
#include <utility>

/// Per-thread lists of freed blocks for buffers, coroutine frames and Asio's handlers. A connection gives its memory
/// back whenever it waits, so that idle ones cost little, and steady traffic never reaches malloc.
namespace stile::recycler {

constexpr std::size_t kSmallest = 64;
constexpr std::size_t kLargestKept = 256 << 10;
#ifdef STILE_SANITIZED
constexpr std::size_t kMostKeptPerSize = 0;  // Reuse would hide a use after free, and a leak.
#else
constexpr std::size_t kMostKeptPerSize = 8 << 20;
#endif

struct Block {
  Block* next;
};

/// Without a destructor, reaching it costs nothing. Threads that use it last as long as the process.
struct Shelf {
  Block* first = nullptr;
  std::size_t bytes = 0;
};
inline thread_local constinit std::array<Shelf, std::bit_width(kLargestKept)> shelves;

/// The size that `take` really gives.
constexpr std::size_t rounded(std::size_t size) { return std::bit_ceil(std::max(size, kSmallest)); }

/// Both are inlined, since most sizes are constants.
[[gnu::always_inline]] inline void* take(std::size_t size) {
  size = rounded(size);
  if (size > kLargestKept || shelves[std::countr_zero(size)].first == nullptr) return ::operator new(size);
  Shelf& shelf = shelves[std::countr_zero(size)];
  shelf.bytes -= size;
  return std::exchange(shelf.first, shelf.first->next);
}

[[gnu::always_inline]] inline void give(void* block, std::size_t size) noexcept {
  size = rounded(size);
  if (size > kLargestKept || shelves[std::countr_zero(size)].bytes + size > kMostKeptPerSize)
    return ::operator delete(block);
  Shelf& shelf = shelves[std::countr_zero(size)];
  shelf.first = new (block) Block{shelf.first};
  shelf.bytes += size;
}

}  // namespace stile::recycler
