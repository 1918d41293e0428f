if(SCALAPACK_LIBRARY)
  rubato_test(drop_in FROM_OUTSIDE
              SOURCES blacs_fixture.cpp drop_in_eigen_test.cpp drop_in_faults_test.cpp
                      drop_in_products_test.cpp forwarding_test.cpp side_by_side_test.cpp
              USES rubato_dense ${SCALAPACK_LIBRARY} ${CMAKE_DL_LIBS} RANKS 1 4 6)
  # The test's problems are tiny, and would otherwise all take the one-rank path.
  set_property(TEST drop_in.6 APPEND PROPERTY ENVIRONMENT RUBATO_ONE_RANK_ORDER=0)
  # What the manual promises must also hold for the calls that are forwarded.
  add_test(NAME drop_in.forwarded
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:test_drop_in>
                   --gtest_filter=DropIn.*:SideBySide.*:-*ScratchFiles*:*BadSetting*)
  set_tests_properties(drop_in.forwarded PROPERTIES TIMEOUT 600 PROCESSORS 2
                       ENVIRONMENT "${RUBATO_TEST_ENVIRONMENT};RUBATO_FORWARD=auto")
  target_compile_definitions(test_drop_in PRIVATE DROP_IN="$<TARGET_FILE:rubato_scalapack>")
  set_target_properties(test_drop_in PROPERTIES ENABLE_EXPORTS ON)
  add_dependencies(test_drop_in rubato_scalapack)
endif()

rubato_test(c FROM_OUTSIDE
            SOURCES c_factors_test.cpp c_interface_test.cpp c_operations_test.cpp c_reports_test.cpp
                    c_svd_test.cpp
            USES rubato RANKS 1 4 LABELS sanitize)

add_executable(test_teardown teardown.cpp)
target_link_libraries(test_teardown PRIVATE rubato)
rubato_optimize_lightly(test_teardown)
add_test(NAME teardown
         COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4 $<TARGET_FILE:test_teardown>)
set_tests_properties(teardown PROPERTIES TIMEOUT 60 ENVIRONMENT "${RUBATO_TEST_ENVIRONMENT}"
                     FAIL_REGULAR_EXPRESSION ".")

if(RUBATO_HAS_FORTRAN)
  add_executable(test_fortran fortran_checks.f90 fortran_factors_test.f90 fortran_operations_test.f90
                              fortran_test.f90)
  target_link_libraries(test_fortran PRIVATE rubato_fortran)
  add_test(NAME fortran
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 5 $<TARGET_FILE:test_fortran>
                   ${CMAKE_CURRENT_BINARY_DIR}/fortran_files)
  set_tests_properties(fortran PROPERTIES TIMEOUT 120 ENVIRONMENT "${RUBATO_TEST_ENVIRONMENT}")
endif()

if(NOT RUBATO_HAS_APPS OR NOT RUBATO_TEST_PYTHON)
  return()
endif()

function(linking_test topic)
  add_test(NAME linking.${topic}
           COMMAND ${RUBATO_TEST_PYTHON} ${run_pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
  set(environment RUBATO_PROGRAM=$<TARGET_FILE:rubato_cli> MPIEXEC=${MPIEXEC_EXECUTABLE}
                  PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/app ${ARGN})
  set_tests_properties(linking.${topic} PROPERTIES
                       TIMEOUT 900 PROCESSORS 4 ENVIRONMENT "${environment}")
endfunction()

set(this_build RUBATO_BUILD=${PROJECT_BINARY_DIR} SCALAPACK_LIBRARY=${SCALAPACK_LIBRARY}
               MPI_C=${MPI_C_COMPILER} MPI_CXX=${MPI_CXX_COMPILER} MPI_Fortran=${MPI_Fortran_COMPILER})
linking_test(package ${this_build})
# This test builds the library a second time.
linking_test(fetch_content ${this_build})
set_tests_properties(linking.fetch_content PROPERTIES LABELS long)

linking_test(fallback RUBATO_DROP_IN=$<TARGET_FILE:rubato_scalapack> CC=${CMAKE_C_COMPILER}
             MPI_FAMILY=${RUBATO_MPI_FAMILY})

find_path(SCALAPACK_TESTERS xdlu
          PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/scalapack/${RUBATO_MPI_FAMILY}-tests)
add_feature_info("ScaLAPACK's testers" SCALAPACK_TESTERS "a test of librubato_scalapack")
if(SCALAPACK_TESTERS)
  linking_test(testers SCALAPACK_TESTERS=${SCALAPACK_TESTERS}
               RUBATO_DROP_IN=$<TARGET_FILE:rubato_scalapack>)
endif()
