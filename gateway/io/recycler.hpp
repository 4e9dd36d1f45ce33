#pragma once

#include <cstddef>

/// Per-thread lists of freed blocks for buffers, coroutine frames and Asio's handlers. A connection gives its memory
/// back whenever it waits, so that idle ones cost little, and steady traffic never reaches malloc.
namespace stile::recycler {

/// The size that `take` really gives.
std::size_t rounded(std::size_t size);
void* take(std::size_t size);
void give(void* block, std::size_t size) noexcept;

}  // namespace stile::recycler
