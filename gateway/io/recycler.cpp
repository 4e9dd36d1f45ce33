#include "gateway/io/recycler.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <new>
#include <utility>

namespace stile::recycler {
namespace {

constexpr std::size_t kSmallest = 64;
constexpr std::size_t kLargestKept = 256 << 10;
#ifdef STILE_SANITIZED
constexpr std::size_t kMostKeptPerSize = 0;  // Reuse would hide a use after free.
#else
constexpr std::size_t kMostKeptPerSize = 8 << 20;
#endif

struct Block {
  Block* next;
};

struct Shelf {
  Shelf() = default;
  Shelf(const Shelf&) = delete;
  Shelf& operator=(const Shelf&) = delete;
  ~Shelf() {
    while (first != nullptr) ::operator delete(std::exchange(first, first->next));
  }
  Block* first = nullptr;
  std::size_t bytes = 0;
};

Shelf& shelf_for(std::size_t size) {
  thread_local std::array<Shelf, std::bit_width(kLargestKept)> shelves;
  return shelves[std::countr_zero(size)];
}

}  // namespace

std::size_t rounded(std::size_t size) { return std::bit_ceil(std::max(size, kSmallest)); }

void* take(std::size_t size) {
  size = rounded(size);
  if (size <= kLargestKept) {
    if (Shelf& shelf = shelf_for(size); shelf.first != nullptr) {
      shelf.bytes -= size;
      return std::exchange(shelf.first, shelf.first->next);
    }
  }
  return ::operator new(size);
}

void give(void* block, std::size_t size) noexcept {
  size = rounded(size);
  if (size > kLargestKept || shelf_for(size).bytes + size > kMostKeptPerSize) return ::operator delete(block);
  Shelf& shelf = shelf_for(size);
  shelf.first = new (block) Block{shelf.first};
  shelf.bytes += size;
}

}  // namespace stile::recycler
