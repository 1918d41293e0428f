add_executable(rubato-sim
  flags.cpp main.cpp prediction.cpp report.cpp
  record/memory_fit.cpp record/recording.cpp
  replay/disturbance.cpp replay/engine.cpp replay/network.cpp replay/processor.cpp
  replay/replay.cpp replay/transfers.cpp
  clocks/foresight.cpp clocks/simulated_clock.cpp clocks/simulated_coordinator.cpp
  clocks/strategies.cpp)
target_link_libraries(rubato-sim PRIVATE rubato_machine PkgConfig::SIMGRID Threads::Threads)

# The program finds the shipped machines from its own place, in the build tree as in an install.
set(machines ${CMAKE_INSTALL_DATADIR}/rubato/machines)
configure_file(machines/4xh100.json ${PROJECT_BINARY_DIR}/${machines}/4xh100.json COPYONLY)
# 8xh100 has the same cards and links, with eight cards in a node.
file(READ machines/4xh100.json text)
string(REPLACE "4xh100" "8xh100" text "${text}")
string(REPLACE "Nodes of four" "Nodes of eight" text "${text}")
string(REGEX REPLACE "(\"ranks_per_node\":[^}]*)4}" "\\18}" text "${text}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/${machines}/8xh100.json CONTENT "${text}" @ONLY)
install(DIRECTORY ${PROJECT_BINARY_DIR}/${machines}/ DESTINATION ${machines})

target_compile_definitions(rubato-sim PRIVATE RUBATO_MACHINES="../${machines}")
install(TARGETS rubato-sim)
