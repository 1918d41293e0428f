// Finding leaked communicators by the number that the next one gets.
#pragma once

#include <mpi.h>

namespace rubato::test {

inline int next_handle() {
  MPI_Comm probe = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &probe);
  const int handle = MPI_Comm_c2f(probe);
  MPI_Comm_free(&probe);
  return handle;
}

/// How far that number may move without a leak. MPICH reuses freed ones in any order.
#ifdef OPEN_MPI
inline constexpr int handle_drift = 0;
#else
inline constexpr int handle_drift = 20;
#endif

}  // namespace rubato::test
