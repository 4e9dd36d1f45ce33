#pragma once

#include <cstddef>

// What this process may use, which in a container is less than the machine has.
namespace stile {

unsigned usable_cores();
std::size_t usable_memory();
void raise_descriptor_limit();

}  // namespace stile
