file(GLOB sources CONFIGURE_DEPENDS *.cpp)

add_executable(unit_tests ${sources})
# Optimising the tests themselves takes longer than running them.
target_compile_options(unit_tests PRIVATE -O0)
target_link_libraries(unit_tests PRIVATE stile_rules found::phonenumber protobuf::libprotobuf ZLIB::ZLIB
                                         GTest::gtest_main)

add_test(NAME unit COMMAND unit_tests --gtest_brief=1)
set_tests_properties(unit PROPERTIES LABELS unit TIMEOUT 300)
