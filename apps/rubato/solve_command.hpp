// `rubato solve` and `rubato factor`: everything that comes before and after the arithmetic.
#pragma once

#include "request.hpp"

namespace rubato::app {

/// Collective over MPI_COMM_WORLD. A numerical failure is reported, and then thrown.
void run_solve(const Request& request);

}  // namespace rubato::app
