add_subdirectory(local)
add_subdirectory(dist)
add_subdirectory(power)
add_subdirectory(api)
add_subdirectory(io)
add_subdirectory(bindings/c)

# For code that is linked into programs of either library below.
add_library(rubato_headers INTERFACE)
target_include_directories(rubato_headers INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(rubato_headers INTERFACE MPI::MPI_CXX)

function(rubato_library name kind)
  add_library(${name} ${kind})
  # An installed package finds the MPI for its user's languages.
  target_link_libraries(${name} PUBLIC $<BUILD_INTERFACE:rubato_headers> PRIVATE
    rubato_local rubato_dist rubato_clock_domains rubato_power rubato_api rubato_io rubato_c)
  target_include_directories(${name} INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_features(${name} PUBLIC cxx_std_20)
  if(RUBATO_HAS_CUDA)
    add_dependencies(${name} rubato_cuda)
  endif()
  if(HDF5_FOUND)
    add_dependencies(${name} rubato_arrays)
  endif()
endfunction()

rubato_library(rubato SHARED)
# RUBATO_API selects the exports. This only hides the standard library's template instances.
rubato_export_only(rubato "rubato_[a-z]*; _ZN6rubato*; _ZNK6rubato*; _ZT[ISV]N6rubato*")
rubato_publish(rubato AS rubato)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE)

# The same objects, for the programs that need hidden symbols: the benchmark, the simulator and the
# tests.
rubato_library(rubato_archive STATIC)
set_target_properties(rubato_archive PROPERTIES EXCLUDE_FROM_ALL ON)
add_library(rubato_internal INTERFACE)
target_link_libraries(rubato_internal INTERFACE "$<LINK_LIBRARY:WHOLE_ARCHIVE,rubato_archive>")

add_subdirectory(bindings)
