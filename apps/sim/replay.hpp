// Plays all ranks' scripts against each other in simulated time.
#pragma once

#include "sim/network.hpp"
#include "sim/processor.hpp"

namespace rubato::sim {

struct Outcome {
  double seconds = 0;
  std::vector<TimeSpent> ranks;
};

/// `speed` multiplies that of every rank. Throws std::logic_error if the schedule hangs.
Outcome replay(const Machine& machine, const Network& network, GridShape grid,
               const std::vector<Script>& scripts, double speed);

}  // namespace rubato::sim
