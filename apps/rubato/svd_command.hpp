// `rubato svd` finds the singular values of a matrix, and its thin singular vectors.
#pragma once

#include "request.hpp"

namespace rubato::app {

struct SvdRequest {
  Request common;  ///< Its `output` names the file for the singular values.
  std::string left;
  std::string right;
};

/// Runs the command. Collective over MPI_COMM_WORLD.
void run_svd(const SvdRequest& request);

}  // namespace rubato::app
