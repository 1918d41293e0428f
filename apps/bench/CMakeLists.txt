add_library(rubato_bench STATIC benchmark.cpp peer.cpp report.cpp result.cpp routine.cpp tuning.cpp)
target_link_libraries(rubato_bench PUBLIC rubato_app_common PRIVATE ${CMAKE_DL_LIBS})

add_executable(rubato-bench main.cpp)
target_link_libraries(rubato-bench PRIVATE rubato_bench)
install(TARGETS rubato-bench)

# Builds peers/<name>.cpp into the module that `--peer <name>` loads.
function(rubato_bench_peer name)
  set(module rubato_bench_${name})
  add_library(${module} MODULE peers/${name}.cpp)
  target_include_directories(${module} PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${module} PRIVATE rubato ${ARGN})
  add_dependencies(rubato-bench ${module})
  install(TARGETS ${module} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endfunction()

rubato_bench_peer(lapack LAPACK::LAPACK)
if(SCALAPACK_LIBRARY)
  rubato_bench_peer(scalapack ${SCALAPACK_LIBRARY} LAPACK::LAPACK)
endif()
if(RUBATO_HAS_CUDA)
  rubato_bench_peer(cusolver CUDA::cusolver CUDA::cublas CUDA::cudart fmt::fmt-header-only)
endif()
