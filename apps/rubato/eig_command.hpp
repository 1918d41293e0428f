// `rubato eig`: eigenvalues and eigenvectors of a Hermitian matrix, or of a definite pair.
#pragma once

#include "request.hpp"

namespace rubato::app {

struct EigRequest {
  Request common;  ///< Its output is for the values.
  std::string vectors;
  std::string range;
};

/// Collective over MPI_COMM_WORLD.
void run_eig(const EigRequest& request);

}  // namespace rubato::app
