file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.cpp$")
file(GLOB dashboard CONFIGURE_DEPENDS admin/dashboard/*)

add_library(stile_gateway STATIC ${sources})
stile_embed(stile_gateway dashboard_files ${dashboard})
# In a group of sources, g++ takes each file for a header, and warns of its own coroutine frames.
target_compile_options(stile_gateway PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
target_compile_definitions(stile_gateway PUBLIC STILE_VERSION="${PROJECT_VERSION}")
target_link_libraries(
  stile_gateway
  PUBLIC stile_rules found::boost OpenSSL::SSL Threads::Threads
  PRIVATE found::csv found::hiredis PkgConfig::event PkgConfig::prometheus spdlog::spdlog)

add_executable(stile cli/main.cpp)
target_link_libraries(stile PRIVATE stile_gateway CLI11::CLI11)
set_target_properties(stile PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
