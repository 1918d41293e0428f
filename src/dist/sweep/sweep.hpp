// The right-looking sweep with look-ahead, which Cholesky, LU and QR share.
#pragma once

#include <span>

#include "dist/sweep/stages.hpp"
#include "dist/sweep/sweep_monitor.hpp"
#include "local/algorithms/multiplier.hpp"

namespace rubato::dist {

class SlabStreamer;

/// Returns, for each lane, the most local columns of `a` that one call of `update` covers. That is
/// 0 for the exchange lane. A call of `prepare` covers at most as many as the last lane's.
PerLane<Index> widest_update(const GridExecutor& executor, const View& a, const SweepSizes& sizes);

/// Allocates the multiplier for a sweep's updates of A. `prepare_multiplies` says whether
/// `UpdateStages::prepare` has large products.
local::Multiplier multiplier_for(GridExecutor& executor, Workspace& workspace, const View& a,
                                 const SweepSizes& sizes, bool prepare_multiplies);

/// The surroundings of a sweep. Only the members of the executor's grid may run one.
struct Sweep {
  GridExecutor& executor;
  const View& a;  ///< The matrix that is updated.
  SweepSizes sizes;
  /// These two are null when the panels are applied to another matrix, as in C = Q C.
  SlabStreamer* streamer = nullptr;
  SweepMonitor* monitor = nullptr;
  bool is_hybrid = false;  ///< The host factors the panels, and a GPU does the updates.
};

// Both functions return when their work is complete. They return the number of panels taken, which
// is short of all if the monitor or the stages have ended the sweep early.

/// Factors the `panels` of a slab, and updates the columns up to `n`. All earlier panels must have
/// been applied to the slab.
Index sweep_slab(const Sweep& sweep, Stages& stages, std::span<const Range> panels, Index n);

/// Broadcasts panels that are already factored, in the given order, and applies each to its
/// trailing columns.
Index apply_previous_panels(const Sweep& sweep, UpdateStages& stages, std::span<const Step> steps);

}  // namespace rubato::dist
