# Defines Rubato's build options, and adds the library, the programs and the tests.
cmake_minimum_required(VERSION 3.25)
project(Rubato VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Distributed dense factorizations and eigenvalues for GPU clusters")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(RUBATO_CUDA "Build the GPU back end if a CUDA toolkit is found" ON)
option(RUBATO_WERROR "Treat warnings as errors" OFF)
option(RUBATO_APPS "Build the programs and examples" ${PROJECT_IS_TOP_LEVEL})
option(RUBATO_PYTHON "Build the Python package, which needs nanobind" OFF)
set(RUBATO_LIBRARY "" CACHE STRING "An existing librubato.so, for which to build the Python package alone")
if(PROJECT_IS_TOP_LEVEL OR CMAKE_Fortran_COMPILER_LOADED)
  option(RUBATO_FORTRAN "Build the Fortran module if a compiler is found" ON)
endif()
# Within another project, BUILD_TESTING means that project's tests.
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests" ON)
else()
  set(BUILD_TESTING OFF)
endif()

include(GNUInstallDirs)
if(RUBATO_LIBRARY)
  include(cmake/Mpi.cmake)
  include(cmake/Targets.cmake)
  add_subdirectory(src/bindings/python)
  return()
endif()
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(src)
if(RUBATO_APPS)
  add_subdirectory(apps)
  add_subdirectory(examples)
  install(DIRECTORY scripts/slurm examples DESTINATION ${CMAKE_INSTALL_DATADIR}/rubato
          USE_SOURCE_PERMISSIONS)
endif()
include(cmake/Package.cmake)
if(BUILD_TESTING AND RUBATO_APPS AND GTest_FOUND)
  enable_testing()
  add_subdirectory(tests)
endif()

feature_summary(WHAT ENABLED_FEATURES DISABLED_FEATURES)
