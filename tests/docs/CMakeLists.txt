add_executable(stile_vocabulary vocabulary.cpp)
target_link_libraries(stile_vocabulary PRIVATE stile_rules)
target_compile_options(stile_vocabulary PRIVATE -O0)

# Debian's jsonschema and yaml modules belong to its own interpreter, which need not be first on the PATH.
find_program(STILE_DOCS_PYTHON python3 HINTS /usr/bin REQUIRED)

foreach(suite IN ITEMS examples links readme settings)
  add_test(NAME docs.${suite} COMMAND "${STILE_DOCS_PYTHON}" -B -m unittest test_${suite}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(
    docs.${suite} PROPERTIES LABELS docs
                             ENVIRONMENT "STILE=$<TARGET_FILE:stile>;STILE_VOCABULARY=$<TARGET_FILE:stile_vocabulary>")
endforeach()
