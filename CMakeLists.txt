cmake_minimum_required(VERSION 3.25)
project(Rubato VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Distributed dense Cholesky, LU and QR for GPU clusters")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(RUBATO_CUDA "Build the GPU back end if a CUDA toolkit is found" ON)
option(RUBATO_WERROR "Treat warnings as errors" OFF)
option(BUILD_TESTING "Build the tests" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(src)
add_subdirectory(apps)
add_subdirectory(examples)
install(DIRECTORY scripts/slurm DESTINATION ${CMAKE_INSTALL_DATADIR}/rubato USE_SOURCE_PERMISSIONS)
if(BUILD_TESTING AND GTest_FOUND)
  enable_testing()
  add_subdirectory(tests)
endif()

feature_summary(WHAT ENABLED_FEATURES DISABLED_FEATURES)
