// Runs a factorization one slab of columns at a time, and takes its checkpoints.
//
// The driver is left-looking between slabs and right-looking within one. For each slab it
//
//   1. loads the slab into the back end's memory,
//   2. fetches each panel of the slabs to its left, and applies it to this slab,
//   3. factors the slab's own panels, and
//   4. writes the slab back.
//
// SlabStreamer overlaps 1 and 4 with 2 and 3. A matrix that lies in the back end's memory from the
// start is a single slab, and needs only 3.
#pragma once

#include "dist/driver/late_swaps.hpp"
#include "dist/methods/algorithm.hpp"
#include "dist/out_of_core/slab_streamer.hpp"
#include "dist/sweep/checkpoint_store.hpp"

namespace rubato::dist {

class SlabDriver {
 public:
  /// Allocates everything that the run needs, and throws OutOfMemory on this rank alone. A is read
  /// from `origin`, and the factors are written there. `origin` is the working matrix, or the
  /// caller's matrix if that is uploaded during the sweep.
  SlabDriver(GridExecutor& executor, Workspace& workspace, Factors& factors, const View& origin);

  /// Continues from `factors.state` to the end, or to a breakdown. It is collective over the
  /// context. `checkpoints` may be null.
  void run(Runtime& runtime, const FactorOptions& options, CheckpointStore* checkpoints);

  /// Does the same without checkpoints or any call on the context's communicator, for a dry run.
  void run_on_grid(std::span<Observer* const> observers);

 private:
  void begin(SweepMonitor& monitor);
  StopReason factor_slabs(SweepMonitor& monitor);
  void end(SweepMonitor& monitor);
  void replicate();
  double emulated_share();

  SweepInfo sweep_info() const;
  Schedule make_schedule();
  Range unfinished_columns(Range slab) const;
  std::vector<Step> previous_steps(Range columns) const;
  std::vector<std::span<const Range>> steps_in(Range columns) const;
  std::span<const Range> panels_in(Range columns) const;

  GridExecutor& executor_;
  Factors& factors_;
  SweepState& state_;
  View a_;
  std::vector<Range> panels_;
  std::vector<ScheduledStep> schedule_;
  SlabStreamer streamer_;
  local::Multiplier multiplier_;
  std::unique_ptr<Algorithm> algorithm_;
  std::optional<LateSwaps> late_swaps_;
};

}  // namespace rubato::dist
