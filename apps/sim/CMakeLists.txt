add_executable(rubato-sim
  coordination.cpp disturbance.cpp engine.cpp fitting.cpp flags.cpp foresight.cpp main.cpp
  network.cpp prediction.cpp processor.cpp recording.cpp replay.cpp report.cpp simulated_clock.cpp
  strategies.cpp transfers.cpp)
target_link_libraries(rubato-sim PRIVATE rubato_machine PkgConfig::SIMGRID Threads::Threads)

# The program finds the shipped machines from its own place, in the build tree as in an install.
set(machines ${CMAKE_INSTALL_DATADIR}/rubato/machines)
configure_file(machines/4xh100.json ${PROJECT_BINARY_DIR}/${machines}/4xh100.json COPYONLY)
install(DIRECTORY machines/ DESTINATION ${machines})

target_compile_definitions(rubato-sim PRIVATE RUBATO_MACHINES="../${machines}")
install(TARGETS rubato-sim)
