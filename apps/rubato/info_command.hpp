// `rubato info`: what this build can do, and what the ranks found.
#pragma once

#include "rubato/options.hpp"

namespace rubato::app {

/// Collective over MPI_COMM_WORLD.
void run_info(const Options& options);

}  // namespace rubato::app
