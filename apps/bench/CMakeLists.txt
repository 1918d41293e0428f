# Builds rubato-bench, and one loadable module for each other library that it can time.
add_library(rubato_bench STATIC
  calibrate/calibrate.cpp calibrate/contention.cpp calibrate/kernel_times.cpp calibrate/links.cpp
  calibrate/eigen_rates.cpp calibrate/trials.cpp
  harness/module.cpp harness/peer_search.cpp harness/result.cpp harness/workspace_meter.cpp
  kernels/apply_q.cpp kernels/factor_checks.cpp kernels/fixture.cpp kernels/geqrt.cpp
  kernels/kernel_benchmark.cpp kernels/lapack.cpp kernels/lu_swaps.cpp kernels/panel.cpp
  kernels/row_swaps.cpp kernels/swap.cpp kernels/swap_check.cpp kernels/variants.cpp
  report/report.cpp report/result_json.cpp report/tables.cpp
  routines/routine.cpp routines/routine_benchmark.cpp
  survey/cases.cpp survey/process.cpp survey/survey.cpp survey/survey_report.cpp)
target_include_directories(rubato_bench PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(rubato_bench PUBLIC rubato_app_common rubato_internal
                      PRIVATE rubato_machine LAPACK::LAPACK ${CMAKE_DL_LIBS})
# The modules below call the library code that is linked statically into the program.
target_link_options(rubato_bench INTERFACE -rdynamic)

add_executable(rubato-bench main.cpp)
target_link_libraries(rubato-bench PRIVATE rubato_bench)
rubato_optimize_lightly(rubato-bench)
install(TARGETS rubato-bench)

# Builds a module that the benchmark loads by name, and links it to the libraries that follow.
function(rubato_bench_module name source)
  set(module rubato_bench_${name})
  add_library(${module} MODULE ${source})
  target_include_directories(${module} PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${module} PRIVATE rubato_headers ${ARGN})
  add_dependencies(rubato-bench ${module})
  install(TARGETS ${module} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endfunction()

rubato_bench_module(lapack peers/lapack.cpp LAPACK::LAPACK)
if(SCALAPACK_LIBRARY)
  rubato_bench_module(scalapack peers/scalapack.cpp ${SCALAPACK_LIBRARY} LAPACK::LAPACK)
  rubato_bench_module(drop-in peers/scalapack.cpp
                      rubato_scalapack ${SCALAPACK_LIBRARY} LAPACK::LAPACK)
endif()
if(RUBATO_HAS_CUDA)
  rubato_bench_module(cusolver peers/cusolver.cpp
                      CUDA::cusolver CUDA::cublas CUDA::cudart fmt::fmt-header-only)
  rubato_bench_module(cublas kernels/cublas_swaps.cpp
                      CUDA::cublas CUDA::cudart fmt::fmt-header-only)
endif()
