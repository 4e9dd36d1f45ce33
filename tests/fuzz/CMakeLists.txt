option(STILE_FUZZ "Build the fuzzers, which need clang++" OFF)
if(NOT STILE_FUZZ)
  return()
endif()

target_compile_options(stile_rules PRIVATE -fsanitize=fuzzer-no-link)
target_compile_options(stile_rules PUBLIC "-fsanitize-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/ignored.txt")
target_link_options(stile_rules INTERFACE -fsanitize=fuzzer-no-link)

add_executable(fuzzers fuzzers.cpp)
target_link_options(fuzzers PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzzers PRIVATE stile_rules)

foreach(parser path form multipart json forwarding units values config)
  add_test(NAME fuzz_${parser} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run" $<TARGET_FILE:fuzzers> ${parser})
  set_tests_properties(fuzz_${parser} PROPERTIES LABELS fuzz)
endforeach()
