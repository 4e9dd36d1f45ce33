# These need node, chromium and `npm ci` at the repository's root.
foreach(page demo dashboard)
  add_test(NAME browser.${page} COMMAND node --test "${CMAKE_CURRENT_SOURCE_DIR}/${page}.test.js")
  set_tests_properties(browser.${page} PROPERTIES LABELS browser TIMEOUT 400 ENVIRONMENT "STILE=$<TARGET_FILE:stile>")
endforeach()
