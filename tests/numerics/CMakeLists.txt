# These tests run on the CPU and the checked back end here, and on a real GPU in ../gpu.
add_library(rubato_shared_tests OBJECT blas_test.cpp eigen_test.cpp emulation_test.cpp
                                       factorizations_test.cpp inverse_test.cpp kernels_test.cpp
                                       ldl_test.cpp mixed_test.cpp numerical_faults_test.cpp
                                       operations_test.cpp out_of_core_test.cpp pivoting_test.cpp
                                       rank_test.cpp small_values_test.cpp solve_test.cpp
                                       svd_test.cpp symmetry_test.cpp)
target_link_libraries(rubato_shared_tests PUBLIC rubato_dense)
rubato_optimize_lightly(rubato_shared_tests)
rubato_test(solvers USES rubato_shared_tests rubato_checked RANKS 1 2 3 4 6 LABELS sanitize)
# Only the sums between ranks depend on the precision, so 4 ranks try one type in single precision,
# and the other grids none. The grids of 6 ranks have lines of 3 too.
set_property(TEST solvers.4 APPEND PROPERTY ENVIRONMENT "GTEST_FILTER=-*/0.*")
set_property(TEST solvers.2 solvers.3 solvers.6
             APPEND PROPERTY ENVIRONMENT "GTEST_FILTER=-*/0.*:*/2.*")
set_tests_properties(solvers.3 PROPERTIES LABELS long)

rubato_test(host SOURCES host_panel_test.cpp row_moves_test.cpp ../schedule/timeline_test.cpp
            USES rubato_dense RANKS 1 LABELS sanitize)
rubato_test(large SOURCES large_test.cpp USES rubato_checked RANKS 1 2 LABELS long)
set_tests_properties(large.1 PROPERTIES TIMEOUT 3600)
rubato_long_test(io 2 RUBATO_LONG_TESTS=1 GTEST_FILTER=*TwoGiB)
if(SCALAPACK_LIBRARY)
  rubato_test(scalapack SOURCES scalapack_test.cpp USES rubato_checked ${SCALAPACK_LIBRARY}
              RANKS 1 4 6)
endif()
