rubato_layer(rubato_dist
  SOURCES agreement.cpp arrangements.cpp band_reduction.cpp budget.cpp bulge_reflectors.cpp
          cholesky.cpp cholesky_qr.cpp clocks.cpp column_order.cpp communicator.cpp council.cpp
          eigensolver.cpp factors.cpp feed.cpp ferry.cpp funnel.cpp hermitian.cpp inverse.cpp
          late_swaps.cpp least_norm.cpp low_factors.cpp lu.cpp lu_columnwise.cpp lu_gathered.cpp
          lu_tournament.cpp lu_unpivoted.cpp measure.cpp mpi_transport.cpp multiply.cpp
          nccl_transport.cpp node_buffers.cpp options.cpp panel_swaps.cpp placement.cpp planner.cpp
          qr.cpp qr_panel.cpp qrcp_exact.cpp qrcp_randomized.cpp redistribute.cpp refinement.cpp
          rehearsal.cpp resources.cpp row_moves.cpp row_permutation.cpp row_stack.cpp runtime.cpp
          shapes.cpp sketch.cpp slab_driver.cpp solve.cpp strips.cpp substitution.cpp sweep.cpp
          sweep_state.cpp sweep_watch.cpp team.cpp tiles.cpp tridiagonal.cpp tridiagonal_vectors.cpp
          twin.cpp understudies.cpp working.cpp
  USES rubato_local MPI::MPI_CXX)
