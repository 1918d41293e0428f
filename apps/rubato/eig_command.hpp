// `rubato eig` finds eigenvalues and eigenvectors of a Hermitian matrix or a definite pair.
#pragma once

#include "request.hpp"

namespace rubato::app {

struct EigRequest {
  Request common;  ///< Its `output` names the file for the eigenvalues.
  std::string vectors;
  bool with_vectors = false;  ///< They are found even if no file is named.
  std::string range;
  std::string between;
};

/// Runs the command. Collective over MPI_COMM_WORLD.
void run_eig(const EigRequest& request);

}  // namespace rubato::app
