# The example fails unless it comes close to the known value.
add_test(NAME example.capacitance
         COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4 $<TARGET_FILE:capacitance>)
set_tests_properties(example.capacitance PROPERTIES
                     TIMEOUT 300 PROCESSORS 4 ENVIRONMENT "${RUBATO_TEST_ENVIRONMENT}")

# The programs and the examples have threads, so they must ask MPI to allow those.
add_test(NAME example.thread_level COMMAND grep -rI MPI_Init apps examples
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(example.thread_level PROPERTIES
                     FAIL_REGULAR_EXPRESSION "MPI_Init[(];MPI_THREAD_SINGLE")

if(NOT RUBATO_HAS_APPS)
  return()
endif()

rubato_test(app_parts SOURCES accuracy_test.cpp info_test.cpp progress_test.cpp
            RANKS 1 6 USES rubato_app)
rubato_test(app_faults SOURCES faults_test.cpp RANKS 2 USES rubato_app rubato_faults)
rubato_long_test(app_faults 2 RUBATO_TEST_ROUNDS=150)

# The system's Python comes first, as that is where a package manager puts these modules.
function(has_test_modules result python)
  execute_process(COMMAND ${python} -c "import numpy, pytest, scipy" RESULT_VARIABLE failed
                  OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(RUBATO_TEST_PYTHON python3 HINTS /usr/bin VALIDATOR has_test_modules)
add_feature_info("pytest, NumPy and SciPy" RUBATO_TEST_PYTHON "the tests of the command line")
if(NOT RUBATO_TEST_PYTHON)
  return()
endif()

add_library(file_faults MODULE file_faults.cpp)
target_link_libraries(file_faults PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(file_faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(topic solve right_answers rank mixed ldl eig svd report failures files array_files collections
              factor_files out_of_core checkpoints trace lost_work)
  add_test(NAME app.${topic}
           COMMAND ${RUBATO_TEST_PYTHON} ${run_pytest}
                   ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
  set_tests_properties(app.${topic} PROPERTIES
                       TIMEOUT 900 SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in "
                       ENVIRONMENT "RUBATO_PROGRAM=$<TARGET_FILE:rubato_cli>;MPIEXEC=${MPIEXEC_EXECUTABLE}")
endforeach()
set_property(TEST app.lost_work APPEND PROPERTY
             ENVIRONMENT RUBATO_FILE_FAULTS=$<TARGET_FILE:file_faults>)
set_tests_properties(app.collections PROPERTIES COST 90)
