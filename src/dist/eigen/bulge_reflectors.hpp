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

/// Computes and stores the reflectors. A batch is the groups that one ApplyDiamonds takes, and each
/// rank stores some consecutive batches. Only ranks of the grid make the calls that enqueue work.
class BulgeReflectors {
 public:
  /// The reflectors are stored only if `keeps` is set, and otherwise Q cannot be applied. Throws
  /// OutOfMemory on this rank alone.
  BulgeReflectors(GridExecutor& executor, Workspace& workspace, Type type,
                  const local::Diamonds& diamonds, bool keeps);

  Type type() const { return band_.type; }
  const local::Diamonds& diamonds() const { return diamonds_; }
  const std::vector<Range>& batches() const { return batches_; }

  /// Chases the bulges of a band whose column j has the entries from (j, j) down, and gives each
  /// rank the two columns of the result, as Hetrd does. The ranks take turns: each runs the sweeps
  /// of its own batches, and sends the rest of the band to the next.
  void chase(const Block& diagonals, const Block& tridiagonal);

  /// Broadcasts a batch's reflectors from their owner, and returns where this rank has them.
  Block broadcast_into(Lane& lane, Index batch, const Block& buffer) const;

 private:
  /// Returns the grid position of the rank that has this turn. Odd process rows are taken
  /// backwards, so that each rank shares a line with the next.
  int position_of(int turn) const;
  Range groups_of(int turn) const { return {first_groups_[turn], first_groups_[turn + 1]}; }
  /// Returns the message that carries the band between this rank's turn and an adjacent one.
  std::pair<Line, Message> handover(int other_turn) const;

  GridExecutor* executor_;
  local::Diamonds diamonds_;
  std::vector<Range> batches_;
  /// The first group of each turn, and then the number of groups.
  std::vector<Index> first_groups_;
  int turn_;
  Block band_, store_, counters_;
};

/// Applies Q to whole columns of Z, which each rank holds as ApplyDiamonds takes them. The panel
/// lane broadcasts a batch while the far lane applies the one before.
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
  std::array<Block, 2> buffers_;
  Block scratch_;
};

}  // namespace rubato::dist
