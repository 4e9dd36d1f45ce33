find_program(REDIS_SERVER NAMES redis-server valkey-server REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)

add_executable(script_tests ${sources})
# Optimising the tests themselves takes longer than running them.
target_compile_options(script_tests PRIVATE -O0)
target_compile_definitions(script_tests PRIVATE REDIS_SERVER="${REDIS_SERVER}")
target_link_libraries(script_tests PRIVATE stile_rules found::hiredis GTest::gtest_main)

add_test(NAME scripts COMMAND script_tests --gtest_brief=1)
set_tests_properties(scripts PROPERTIES LABELS scripts TIMEOUT 300)
