file(GLOB kernels CONFIGURE_DEPENDS *.cu)
file(GLOB host_sources CONFIGURE_DEPENDS *.cpp)
add_library(rubato_cuda MODULE ${host_sources} ${kernels})
# Kernel files reuse private names such as `threads`, so they cannot be in a unity build.
set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(rubato_cuda PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(rubato_cuda PRIVATE CUDA::cublas CUDA::cublasLt CUDA::cusolver CUDA::cudart_static
                                          ${CMAKE_DL_LIBS})
target_compile_options(rubato_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
target_link_options(rubato_cuda PRIVATE LINKER:--no-undefined)
rubato_export_only(rubato_cuda rubato_cuda_platform)

# `wgmma` exists only in sm_90a, so these kernels are compiled for that alone.
add_library(rubato_hopper OBJECT hopper/residue_product.cu)
set_target_properties(rubato_hopper PROPERTIES CUDA_ARCHITECTURES OFF POSITION_INDEPENDENT_CODE ON)
target_include_directories(rubato_hopper PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_options(rubato_hopper PRIVATE --expt-relaxed-constexpr
                                             -gencode=arch=compute_90a,code=sm_90a)
target_link_libraries(rubato_cuda PRIVATE rubato_hopper)

if(RUBATO_HAS_NCCL)
  target_compile_definitions(rubato_cuda PRIVATE RUBATO_HAS_NCCL)
  target_include_directories(rubato_cuda SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  # NCCL is loaded by name, so the folder that it was found in joins the search path.
  cmake_path(GET NCCL_LIBRARY PARENT_PATH nccl_folder)
  set_property(TARGET rubato_cuda APPEND PROPERTY BUILD_RPATH ${nccl_folder})
  set_property(TARGET rubato_cuda APPEND PROPERTY INSTALL_RPATH ${nccl_folder})
endif()

install(TARGETS rubato_cuda DESTINATION ${CMAKE_INSTALL_LIBDIR})
