add_subdirectory(local)
add_subdirectory(dist)
add_subdirectory(power)
add_subdirectory(api)
add_subdirectory(io)

add_library(rubato SHARED)
add_library(Rubato::rubato ALIAS rubato)
target_link_libraries(rubato PUBLIC MPI::MPI_CXX
                      PRIVATE rubato_local rubato_dist rubato_knobs rubato_power rubato_api rubato_io)
target_include_directories(rubato PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(rubato PUBLIC cxx_std_20)

if(RUBATO_HAS_CUDA)
  add_dependencies(rubato rubato_cuda)
endif()

install(TARGETS rubato)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/rubato TYPE INCLUDE)
