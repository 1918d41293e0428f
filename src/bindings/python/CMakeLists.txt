# Builds the extension, and lays out the package `rubato` in python/ of the build folder.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/rubato)
nanobind_add_module(rubato_python NB_SUPPRESS_WARNINGS NB_DOMAIN rubato
                    context.cpp factors.cpp matrix.cpp module.cpp solvers.cpp)
target_include_directories(rubato_python PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(rubato_python PRIVATE MPI::MPI_CXX)
set_target_properties(rubato_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
rubato_optimize_lightly(rubato_python)

# The project's warnings are not meant for nanobind's own sources, which also reuse private names.
get_directory_property(targets BUILDSYSTEM_TARGETS)
list(FILTER targets INCLUDE REGEX "^nanobind")
set_target_properties(${targets} PROPERTIES UNITY_BUILD OFF COMPILE_WARNING_AS_ERROR OFF)

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/rubato rubato/*.py*)
foreach(module ${modules})
  configure_file(rubato/${module} ${package}/${module} COPYONLY)
endforeach()

# Only a wheel installs this component.
set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS rubato_python LIBRARY DESTINATION rubato ${in_wheel})

if(RUBATO_LIBRARY)
  cmake_path(ABSOLUTE_PATH RUBATO_LIBRARY BASE_DIRECTORY ${PROJECT_SOURCE_DIR} NORMALIZE)
  if(NOT EXISTS ${RUBATO_LIBRARY} OR IS_DIRECTORY ${RUBATO_LIBRARY})
    message(FATAL_ERROR "RUBATO_LIBRARY must name the file librubato.so, not ${RUBATO_LIBRARY}")
  endif()
  cmake_path(GET RUBATO_LIBRARY PARENT_PATH library_folder)
  target_link_libraries(rubato_python PRIVATE ${RUBATO_LIBRARY})
  set_target_properties(rubato_python PROPERTIES INSTALL_RPATH ${library_folder})
  return()
endif()

target_link_libraries(rubato_python PRIVATE rubato)
set_target_properties(rubato_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
if(SKBUILD)
  # A wheel cannot hold symbolic links, so the library's file is named by its soname.
  get_target_property(soversion rubato SOVERSION)
  set_target_properties(rubato PROPERTIES VERSION ${soversion})
endif()
foreach(library rubato rubato_cuda rubato_arrays)
  if(TARGET ${library})
    install(TARGETS ${library} LIBRARY DESTINATION rubato/lib ${in_wheel} NAMELINK_SKIP)
  endif()
endforeach()
