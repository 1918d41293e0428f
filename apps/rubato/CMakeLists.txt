# This library has everything but main, so that tests can link to it.
add_library(rubato_app STATIC cluster_check.cpp eig_command.cpp info_command.cpp job.cpp outputs.cpp
                              power_report.cpp progress.cpp report.cpp size_mismatch.cpp
                              solve_command.cpp solver.cpp stop_signals.cpp svd_command.cpp
                              time_limit.cpp)
target_include_directories(rubato_app PUBLIC .)
target_link_libraries(rubato_app PUBLIC rubato_app_common)

add_executable(rubato_cli main.cpp)
target_link_libraries(rubato_cli PRIVATE rubato_app rubato_power_file rubato)
set_target_properties(rubato_cli PROPERTIES OUTPUT_NAME rubato)
rubato_optimize_lightly(rubato_cli)
install(TARGETS rubato_cli)
