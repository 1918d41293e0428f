// The times of a back end's kernels, alone and beside each other.
#pragma once

#include "bench/calibrate/trials.hpp"
#include "machine/machine.hpp"

namespace rubato::bench {

struct KernelTimes {
  std::vector<sim::KernelTable> tables;  ///< The mean over the ranks.
  std::vector<double> speeds;            ///< Of each rank's GEMM, beside that mean.
};

/// Collective, so that ranks get in each other's way as they do in a run. Each time is the median
/// of `repeats` rounds, after one to warm up.
KernelTimes time_kernels(const dist::Communicator& comm, Site& site, Trials& trials, int repeats);

/// What the host spends on handing over one small kernel.
double time_launch(Site& site, Trials& trials);

/// For a GPU: runs a panel's chain of kernels beside a long product.
sim::Crowding time_crowding(Site& site, Trials& trials, int repeats);

}  // namespace rubato::bench
