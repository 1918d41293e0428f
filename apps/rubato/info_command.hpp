// `rubato info`: what this build can do, and what the ranks found.
#pragma once

#include "rubato/context.hpp"

namespace rubato::app {

/// A warning for each GPU that several ranks have taken.
std::vector<std::string> shared_gpus(const std::vector<RankInfo>& ranks);

/// Collective over MPI_COMM_WORLD.
void run_info(const Options& options);

}  // namespace rubato::app
