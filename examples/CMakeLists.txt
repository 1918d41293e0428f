# Part of Rubato's build, and also a project of its own that uses an installed Rubato.
cmake_minimum_required(VERSION 3.25)
if(NOT TARGET Rubato::rubato)
  project(RubatoExamples C CXX)
  include(CheckLanguage)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
  endif()
  find_package(Rubato 0.1 REQUIRED)

  # Debian has a ScaLAPACK for each MPI.
  include(CheckSymbolExists)
  set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)
  check_symbol_exists(OPEN_MPI mpi.h HAS_OPEN_MPI)
  if(HAS_OPEN_MPI)
    find_library(SCALAPACK_LIBRARY NAMES scalapack-openmpi scalapack)
  else()
    find_library(SCALAPACK_LIBRARY NAMES scalapack-mpich scalapack)
  endif()
endif()

foreach(example capacitance gaussian_process)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE Rubato::rubato)
endforeach()

add_executable(polynomial_fit polynomial_fit.c)
target_link_libraries(polynomial_fit PRIVATE Rubato::rubato m)

if(TARGET Rubato::fortran)
  add_executable(integral_equation integral_equation.f90)
  target_link_libraries(integral_equation PRIVATE Rubato::fortran)
endif()

if(SCALAPACK_LIBRARY)
  foreach(example plain_scalapack electronic_structure)
    add_executable(${example} ${example}.c)
    target_link_libraries(${example} PRIVATE ${SCALAPACK_LIBRARY} MPI::MPI_C m)
  endforeach()
  # This is plain_scalapack, with Rubato ahead of ScaLAPACK.
  add_executable(relinked_scalapack plain_scalapack.c)
  target_link_libraries(relinked_scalapack PRIVATE Rubato::scalapack ${SCALAPACK_LIBRARY} MPI::MPI_C m)
endif()
