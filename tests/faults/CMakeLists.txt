find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

function(add_fault_test name)
  add_test(NAME faults.${name} COMMAND Python3::Interpreter -B ${ARGN} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(faults.${name} PROPERTIES LABELS faults TIMEOUT 300 ENVIRONMENT "STILE=$<TARGET_FILE:stile>")
endfunction()

foreach(redis IN ITEMS single sentinel cluster)
  add_fault_test(storm.${redis} storm.py ${redis} --seconds 20)
endforeach()

foreach(suite IN ITEMS access checker cluster outages private sentinel tls)
  add_fault_test(${suite} -m unittest test_${suite})
endforeach()
