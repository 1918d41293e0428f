add_subdirectory(scalapack)
if(RUBATO_HAS_FORTRAN)
  add_subdirectory(fortran)
endif()
