// Builds eigenvectors of a tridiagonal matrix from the record of its merges. Each merge has
//
//   Q = diag(Q1, Q2) G P diag(U, I)
//
// where G holds the rotations of the deflation, P moves the deflated columns to the end, and U
// holds the eigenvectors of D + rho z z^T. So the wanted columns of the final merge's diag(U, I)
// are multiplied from the left by the factors of one level after another, down to the leaves. The
// columns are independent: a rank sends no messages, and its work follows their number.
#pragma once

#include "dist/eigen/eigen_sizes.hpp"
#include "dist/eigen/tridiagonal.hpp"
#include "local/algorithms/multiplier.hpp"
#include "local/runtime/small_transfers.hpp"

namespace rubato::dist {

class VectorBuilder {
 public:
  /// `result` will get the vectors as its rows, and `work` has its shape. Throws OutOfMemory on
  /// this rank alone.
  VectorBuilder(GridExecutor& executor, Workspace& workspace, const MergeTree& tree,
                const Block& result, const Block& work, Arithmetic arithmetic);

  /// Builds the vectors of a range of the sorted eigenvalues, and zeroes any further rows. Only
  /// ranks of the grid call this.
  void build(Range values);

 private:
  Lane& lane() { return executor_->panel_lane(); }
  void multiply_by_u(const Block& table, Range part, Index count);
  void undo_deflation(const local::cpu::Deflations& deflations);

  GridExecutor* executor_;
  const MergeTree* tree_;
  Block result_, work_;
  local::IndexList roots_, columns_, rotated_;
  Block host_rotations_, rotations_, u_;
  local::Multiplier multiplier_;
};

}  // namespace rubato::dist
