cmake_minimum_required(VERSION 3.25)
project(stile VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A reverse proxy that enforces quotas, duplicate-submit guards, locks and one-time codes")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most of a small file's compile time goes to its headers, so sources are compiled in groups.
option(CMAKE_UNITY_BUILD "Compile sources in groups" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12 CACHE STRING "")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

option(STILE_TESTS "Build the tests" OFF)
option(STILE_WERROR "Treat warnings as errors" OFF)
set(STILE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

# -O3 measures no faster, and takes longer to build.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_compile_options(-Wall -Wextra $<$<BOOL:${STILE_WERROR}>:-Werror> -fstack-protector-strong)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT STILE_SANITIZE)
  # A request passes through hundreds of small functions. Inlining more of them saves a tenth of our own time.
  add_compile_options(--param=inline-unit-growth=200 --param=large-function-growth=400
                      --param=max-inline-insns-auto=80 --param=max-inline-insns-single=200)
endif()
add_link_options(LINKER:-z,relro,-z,now)
if(STILE_SANITIZE)
  add_compile_options(-fsanitize=${STILE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS STILE_SANITIZED)
  add_link_options(-fsanitize=${STILE_SANITIZE})
endif()

find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  unset(CMAKE_CXX_COMPILER_LAUNCHER CACHE)
endif()

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)

add_subdirectory(rules)
add_subdirectory(gateway)
add_subdirectory(packaging)
if(STILE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
