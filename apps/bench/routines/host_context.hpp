// The context that holds the matrices of a peer which runs on CPUs.
#pragma once

#include "rubato/context.hpp"

namespace rubato::bench {

/// Collective. Of Rubato's options, only the number of threads carries over.
inline Context host_context(GridShape grid, const Options& ours) {
  return Context(MPI_COMM_WORLD, {.backend = Backend::cpu,
                                  .transport = TransportKind::mpi,
                                  .panel = PanelPlacement::host,
                                  .grid = grid,
                                  .threads = ours.threads});
}

}  // namespace rubato::bench
