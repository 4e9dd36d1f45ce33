find_program(STILE_NGINX nginx PATHS /usr/sbin REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(e2e_tests ${sources})
set_target_properties(e2e_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(e2e_tests PRIVATE STILE_CONF="${PROJECT_SOURCE_DIR}/conf" STILE_NGINX="${STILE_NGINX}")
target_link_libraries(e2e_tests PRIVATE e2e_support GTest::gtest_main PkgConfig::sodium ZLIB::ZLIB)
add_dependencies(e2e_tests stile)
gtest_discover_tests(e2e_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS e2e TIMEOUT 180)
