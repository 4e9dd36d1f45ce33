# These need node, chromium and `npm ci` at the repository's root.
foreach(suite demo dashboard history)
  add_test(NAME browser.${suite} COMMAND node --test "${CMAKE_CURRENT_SOURCE_DIR}/${suite}.test.js")
  set_tests_properties(browser.${suite} PROPERTIES LABELS browser TIMEOUT 400 ENVIRONMENT "STILE=$<TARGET_FILE:stile>")
endforeach()
