if(NOT RUBATO_HAS_APPS)
  return()
endif()

rubato_test(machine SOURCES kernel_table_test.cpp RANKS 1 USES rubato_machine)

if(NOT SIMGRID_FOUND OR NOT RUBATO_TEST_PYTHON)
  return()
endif()

add_test(NAME sim
         COMMAND ${RUBATO_TEST_PYTHON} ${run_pytest}
                 ${CMAKE_CURRENT_SOURCE_DIR})
set(environment RUBATO_PROGRAMS=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} MPIEXEC=${MPIEXEC_EXECUTABLE}
                ${RUBATO_TEST_ENVIRONMENT})
set_tests_properties(sim PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment}")
