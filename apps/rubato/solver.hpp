// The stages of a solve: read, factor, solve, check and write.
#pragma once

#include "report.hpp"
#include "request.hpp"

namespace rubato::app {

/// Collective over MPI_COMM_WORLD. After a numerical failure, which the report names, nothing has
/// been written.
template <Scalar T>
Report solve(const Context& context, const SolveRequest& request, Shape shape_of_x);

}  // namespace rubato::app
