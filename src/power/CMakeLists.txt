# What rubato-clockd has too. It needs no MPI.
rubato_layer(rubato_knobs SOURCES clock_socket.cpp nvml.cpp sysfs.cpp USES ${CMAKE_DL_LIBS})

rubato_layer(rubato_power
  SOURCES chain_learner.cpp column_margins.cpp coordinator.cpp delay_gauge.cpp dial.cpp governor.cpp
          last_rites.cpp pace_learner.cpp planner.cpp rank_clocks.cpp rank_meters.cpp sharing.cpp
          step_accounts.cpp step_graph.cpp throttle.cpp workload.cpp
  USES rubato_dist)
