# No test may set a real clock: each names this library by its full path, and a sysfs of its own.
add_library(nvml_stand_in MODULE nvml_stand_in.cpp)
set_target_properties(nvml_stand_in PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
rubato_optimize_lightly(nvml_stand_in)

rubato_test(power
  SOURCES accounts_test.cpp clock_policies_test.cpp coordinator_test.cpp curve_test.cpp
          graph_test.cpp learners_test.cpp planner_test.cpp
  USES rubato_checked ${CMAKE_DL_LIBS} RANKS 2 LABELS sanitize)
target_compile_definitions(test_power PRIVATE NVML_STAND_IN="$<TARGET_FILE:nvml_stand_in>")
add_dependencies(test_power nvml_stand_in)
# These tests ask which rank is the slowest, and another test would change that.
set_tests_properties(power.2 PROPERTIES RUN_SERIAL ON)

if(NOT RUBATO_HAS_APPS OR NOT RUBATO_TEST_PYTHON)
  return()
endif()

add_test(NAME power.programs COMMAND ${RUBATO_TEST_PYTHON} ${run_pytest} ${CMAKE_CURRENT_SOURCE_DIR})
set(environment RUBATO_PROGRAM=$<TARGET_FILE:rubato_cli> MPIEXEC=${MPIEXEC_EXECUTABLE}
                NVML_STAND_IN=$<TARGET_FILE:nvml_stand_in>
                PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/app)
set_tests_properties(power.programs PROPERTIES TIMEOUT 600 RUN_SERIAL ON ENVIRONMENT "${environment}")
