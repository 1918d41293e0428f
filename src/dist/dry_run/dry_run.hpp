// Runs a factorization without data, for the simulator. The real sweep runs as any one rank of any
// grid, on a device and a transport that only record their calls. There is thus no second model of
// the schedule that could drift from the code.
//
// A dry run assumes that every fast path is accepted, and that the pivots are evenly spread. It
// makes no call to MPI.
#pragma once

#include "dist/comm/transport.hpp"
#include "dist/sweep/schedule_observer.hpp"
#include "dist/sweep/sweep_sizes.hpp"
#include "local/ops/kernel_call.hpp"
#include "rubato/options.hpp"

namespace rubato::dist {

struct Scenario {
  Method method = Method::lu;
  Type type = Type::d;
  Index rows = 0;
  Index cols = 0;
  GridShape grid{};
  GridShape tile{1, 1};  ///< See GridChoice.
  bool has_columns_within_nodes = true;
  Index block = 1;
  bool on_gpu = false;
  local::Tuning tuning = local::cpu_tuning;
  Pivoting pivoting = Pivoting::partial;
  Arithmetic arithmetic = Arithmetic::native;
  SizeChoice sizes = SizeChoice::emulated;
  std::optional<int> look_ahead{};  ///< If set, it replaces that of the sizes.
  bool host_panels = false;         ///< The host factors the panels. This applies only with a GPU.
  /// If this is positive, a GPU runs out of core from pinned memory, and a slab has this many
  /// blocks on each process column.
  Index slab_cycles = 0;
  /// If this is set, the eigensolver finds all vectors, in place of `method`. See
  /// dist/eigen/eigen_dry_run.hpp.
  bool is_eigenproblem = false;
};

/// Receives everything that a rank enqueues, in program order. Lanes are identified by their index.
/// As an observer, it is also called when the host has waited for each step.
class ScheduleRecorder : public ScheduleObserver {
 public:
  static constexpr int host = -1;

  /// A point in a lane.
  struct Mark {
    int lane = 0;
    Index position = 0;
  };

  virtual void on_kernel(int lane, const local::KernelCall& call) = 0;
  virtual void on_host_kernel(int lane, const local::KernelCall& call) = 0;
  virtual void on_transfer(int lane, Line line, const Transfer& transfer) = 0;
  /// Sets the label of the calls that follow.
  virtual void on_label(local::Label /*label*/) {}

  /// Returns a position that stands for all of the lane's work so far.
  virtual Index on_record(int /*lane*/) { return 0; }
  /// `lane` may be the host.
  virtual void on_wait(int /*lane*/, Mark /*mark*/) {}

  /// All ranks number the host collectives alike. A collective completes once `contributors` ranks
  /// have called `on_contribute` for it, and `on_receive` makes this host wait for that.
  virtual void on_contribute(Index /*collective*/, int /*contributors*/) {}
  virtual void on_receive(Index /*collective*/) {}
};

/// Returns the 1-based pivot that a dry run assumes for the 0-based `row` of a matrix
/// of `rows` rows.
Index assumed_pivot(Index row, Index rows);

/// Returns the value of Plan::column_by_column.
bool is_column_by_column(const Scenario& scenario);

/// Returns the bytes of the back end's memory that a rank needs for its local part of the matrix
/// and for the sweep's buffers.
Index dry_run_memory(const Scenario& scenario, int rank);

void dry_run(const Scenario& scenario, int rank, ScheduleRecorder& recorder);

}  // namespace rubato::dist
