// The eigensolver's second stage reduces a band B to a tridiagonal matrix Q^H B Q by bulge chasing,
// and applies Q.
//
// Sweep s clears column s, and chases the bulge down the band with one reflector at each position.
// The reflectors of a group of consecutive sweeps at one position form a diamond D (see
// local::Diamonds), and
//
//   Q_g = D_last ... D_1 D_0    over the positions of group g
//   Q = Q_0 Q_1 ... Q_last      over the groups
#pragma once

#include "dist/comm/grid_executor.hpp"
#include "dist/eigen/eigen_sizes.hpp"

namespace rubato::dist {

/// Computes the reflectors, and stores a share of them on each rank. A batch is the groups that one
/// ApplyDiamonds takes. Only ranks of the grid make the calls that enqueue work.
class BulgeReflectors {
 public:
  virtual ~BulgeReflectors() = default;

  Type type() const { return band_.type; }
  const local::Diamonds& diamonds() const { return diamonds_; }
  const std::vector<Range>& batches() const { return batches_; }

  /// Chases the bulges of a band whose column j has the entries from (j, j) down, and gives each
  /// rank the two columns of the result, as Hetrd does.
  void chase(const Block& diagonals, const Block& tridiagonal);

  /// Gives all ranks the reflectors of a batch, and returns where this rank has them.
  virtual Block share(Lane& lane, Range batch, const Block& buffer) const = 0;

 protected:
  BulgeReflectors(GridExecutor& executor, Workspace& workspace, Type type,
                  const local::Diamonds& diamonds);

  GridExecutor& executor() const { return *executor_; }
  /// Returns the band in the storage of ChaseBulges.
  const Block& band() const { return band_; }

 private:
  /// Enqueues this rank's steps, and returns the columns of the result that it then has.
  virtual Range run_sweeps(Lane& lane) = 0;

  GridExecutor* executor_;
  local::Diamonds diamonds_;
  std::vector<Range> batches_;
  Block band_;
};

// These store the reflectors only if `keeps` is set, and otherwise Q cannot be applied. They throw
// OutOfMemory on this rank alone.

/// Each rank runs all positions of some sweeps, with all of its threads or on its GPU.
std::unique_ptr<BulgeReflectors> make_chase_in_turns(GridExecutor& executor, Workspace& workspace,
                                                     Type type, const local::Diamonds& diamonds,
                                                     bool keeps);
/// Each rank runs some positions of all sweeps, on one thread of its host. This needs at least
/// two ranks, and has no dry run.
std::unique_ptr<BulgeReflectors> make_pipelined_chase(GridExecutor& executor, Workspace& workspace,
                                                      Type type, const local::Diamonds& diamonds,
                                                      bool keeps);

/// Applies Q to whole columns of Z, which each rank holds as ApplyDiamonds takes them. On a GPU,
/// the panel lane shares a batch while the far lane applies the one before. A CPU would not poll
/// MPI meanwhile, and would delay the ranks that wait for it, so it has only one buffer.
class BulgeQ {
 public:
  /// Throws OutOfMemory on this rank alone.
  BulgeQ(GridExecutor& executor, Workspace& workspace, const BulgeReflectors& reflectors,
         const Block& transposed_z);

  void apply(const StageProgress& progress);

 private:
  GridExecutor* executor_;
  const BulgeReflectors* reflectors_;
  Block transposed_z_;
  std::vector<Block> buffers_;
  Block scratch_;
};

}  // namespace rubato::dist
