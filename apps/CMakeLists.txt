if(NOT RUBATO_HAS_APPS)
  return()
endif()

foreach(part common rubato bench)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
