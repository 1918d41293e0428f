# Tests of the transports, and of how they are chosen, connected and timed.
rubato_test(links SOURCES mpi_test.cpp nccl_test.cpp ../fixtures/stray_messages.cpp
            USES rubato_checked ${CMAKE_DL_LIBS} RANKS 2 5 6)
# This test only waits, so one grid is enough.
set_property(TEST links.2 links.6 APPEND PROPERTY ENVIRONMENT GTEST_FILTER=-*AtTheTimeLimit)

add_library(gpu_query MODULE gpu_query.cpp)
set_target_properties(gpu_query PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(test_links PRIVATE GPU_QUERY="$<TARGET_FILE:gpu_query>")
add_dependencies(test_links gpu_query)
# The library looks this function up by name.
target_link_options(test_links PRIVATE LINKER:--export-dynamic-symbol=MPIX_Query_cuda_support)

if(NOT RUBATO_TEST_PYTHON)
  return()
endif()

add_library(mpi_faults MODULE mpi_faults.cpp)
target_link_libraries(mpi_faults PRIVATE MPI::MPI_CXX)
set_target_properties(mpi_faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(topics check)
if(RUBATO_HAS_CUDA)
  list(APPEND topics cmake)
endif()
set(environment RUBATO_PROGRAM=$<TARGET_FILE:rubato_cli> MPIEXEC=${MPIEXEC_EXECUTABLE}
                PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/app RUBATO_MPI_FAULTS=$<TARGET_FILE:mpi_faults>
                CUDACXX=${CMAKE_CUDA_COMPILER})
foreach(topic ${topics})
  add_test(NAME links.${topic}
           COMMAND ${RUBATO_TEST_PYTHON} ${run_pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
  set_tests_properties(links.${topic} PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment}")
endforeach()
