rubato_layer(rubato_local EXCEPT "^cuda/" USES LAPACK::LAPACK Threads::Threads ${CMAKE_DL_LIBS})

# These change no result, and let GCC vectorize loops that compare numbers or take square roots.
target_compile_options(rubato_local PRIVATE -fno-trapping-math -fno-math-errno)

if(HWLOC_FOUND)
  target_link_libraries(rubato_local PUBLIC PkgConfig::HWLOC)
  target_compile_definitions(rubato_local PRIVATE RUBATO_HAS_HWLOC)
endif()

if(RUBATO_HAS_CUDA)
  add_subdirectory(cuda)
  target_compile_definitions(rubato_local PRIVATE
                             RUBATO_CUDA_MODULE="$<TARGET_FILE_NAME:rubato_cuda>")
endif()
