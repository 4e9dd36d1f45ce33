#pragma once

#include <span>
#include <string_view>

namespace stile {

/// A file of the source tree that is built into the program. cmake/embed.cmake writes the definitions.
struct EmbeddedFile {
  std::string_view name;
  std::string_view content;
};

std::span<const EmbeddedFile> lua_files();

}  // namespace stile
