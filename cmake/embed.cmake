# Builds files into a target, as a function that rules/embedded.hpp or the like declares.
function(stile_embed target function)
  set(entries "")
  foreach(path IN LISTS ARGN)
    file(READ "${path}" content)
    cmake_path(GET path FILENAME name)
    string(APPEND entries "      EmbeddedFile{\"${name}\", R\"embedded(${content})embedded\"},\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(source "${CMAKE_CURRENT_BINARY_DIR}/generated/${function}.cpp")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
#include <array>

#include "rules/embedded.hpp"

namespace stile {
std::span<const EmbeddedFile> @function@() {
  static constexpr std::array kFiles{
@entries@  };
  return kFiles;
}
}  // namespace stile
]])
  target_sources(${target} PRIVATE "${source}")
endfunction()
