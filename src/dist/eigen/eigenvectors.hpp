// The two layouts of the eigenvectors Z.
//
// The merges and the bulges' reflectors act on whole columns, which each rank holds transposed, as
// ApplyDiamonds takes them. The first stage's reflectors need Z's rows distributed like those of A.
// Each process column has the same consecutive columns in both layouts, so a change of layout sends
// messages only within it.
#pragma once

#include "dist/comm/grid_executor.hpp"

namespace rubato::dist {

class Eigenvectors {
 public:
  /// Allocates `count` vectors in both layouts. Throws OutOfMemory on this rank alone.
  Eigenvectors(GridExecutor& executor, Workspace& workspace, const View& a, Index count);

  /// Returns the vectors that this rank holds whole.
  Range own() const;
  const Block& transposed() const { return transposed_; }
  /// Returns the columns of `transposed` that hold the real parts, or the imaginary ones for 1.
  Block part(Index which) const;
  /// Returns a block with the shape of a `part`, which is free until `distribute`.
  Block spare() const { return spare_; }

  /// Enqueues the copy from `transposed` to `distributed`. Only ranks of the grid call this.
  void distribute();
  const View& distributed() const { return z_; }

 private:
  /// Returns the local columns of `distributed` that a process row holds whole.
  Range share_of(int row) const { return local::part_of({0, z_.local.cols}, row, z_.rows.ranks); }

  GridExecutor* executor_;
  View z_;
  Block transposed_, spare_, received_;
};

}  // namespace rubato::dist
