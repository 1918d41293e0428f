# The power figures of a machine file, which `rubato` reads without the library's internals.
add_library(rubato_power_file STATIC power_file.cpp)
target_link_libraries(rubato_power_file PUBLIC rubato_app_common)

# The machine description, which rubato-bench measures and rubato-sim reads. It needs no SimGrid.
add_library(rubato_machine STATIC
            assumptions.cpp kernel_table.cpp machine.cpp machine_file.cpp other_type.cpp)
target_include_directories(rubato_machine PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(rubato_machine PUBLIC rubato_power_file rubato_internal)
