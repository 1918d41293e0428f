rubato_layer(rubato_io EXCEPT "^arrays/module/" USES rubato_api rubato_dist)

if(ZLIB_FOUND)
  target_link_libraries(rubato_io PUBLIC ZLIB::ZLIB)
  target_compile_definitions(rubato_io PRIVATE RUBATO_HAS_ZLIB)
endif()

if(HDF5_FOUND)
  add_subdirectory(arrays/module)
  target_compile_definitions(rubato_io PRIVATE
                             RUBATO_ARRAYS_MODULE="$<TARGET_FILE_NAME:rubato_arrays>")
endif()
