// Accepts and refuses what ScaLAPACK does, with its codes, and asks for its workspace.
//
// Rubato has no need of those limits. But a program that oversteps them would then fail wherever
// the library is not preloaded, and callers size other arrays by the answers to their queries.
#pragma once

#include <mpi.h>

#include "bindings/scalapack/request.hpp"
#include "rubato/types.hpp"

namespace rubato::scalapack {

struct Verdict {
  int info = 0;    ///< The same on every rank.
  Index work = 0;  ///< The least that this rank may pass; 0 if the descriptors do not tell.
  Index integer_work = 0;
  Index real_work = 0;
};

/// Collective, if the rank is in the grid.
Verdict check_arguments(const Request& request, const BlacsGrid& grid, MPI_Comm comm);

}  // namespace rubato::scalapack
