# The end-to-end harness. It knows stile only as a program, and links none of its code.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(e2e_support STATIC ${sources})
target_include_directories(e2e_support PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_definitions(e2e_support PRIVATE STILE_BINARY="$<TARGET_FILE:stile>")
# Tests wait on sockets, so optimising them would only slow the build.
target_compile_options(e2e_support PUBLIC -O0)
target_link_libraries(e2e_support PUBLIC GTest::gmock OpenSSL::SSL Threads::Threads PRIVATE found::rapidjson)
