// Reads and moves any columns of a symmetric or Hermitian matrix of which the lower triangle is
// stored. Column j consists of A(j:n, j), and of the mirror image of A(j, 0:j).
#pragma once

#include "dist/comm/grid_executor.hpp"
#include "local/runtime/small_transfers.hpp"

namespace rubato::dist {

/// Some rows of a distributed matrix, which stand for the consecutive rows of a small, replicated
/// one. All calls enqueue on the panel lane.
class RowSelection {
 public:
  RowSelection(GridExecutor& executor, Workspace& workspace, Index capacity);

  /// `rows` are global indices of A. Later calls take blocks with this rank's rows of A.
  void select(const View& a, std::span<const Index> rows);
  /// Gives every rank of the process column all the selected rows, in the contiguous `small`.
  void gather(const Block& tall, const Block& small) const;
  void scatter(const Block& small, const Block& tall) const;
  /// `zeros` is a buffer for the selected rows.
  void zero(const Block& tall, const Block& zeros) const;

 private:
  Block own_rows() const { return list_.range({0, count_}); }
  Block own_places() const { return list_.range({count_, 2 * count_}); }

  GridExecutor* executor_;
  local::IndexList list_;
  Index count_ = 0;
  Line line_ = Line::column;
};

/// All ranks of the grid make each call, which enqueues on the panel lane. A is the matrix that was
/// given to the constructor, or a trailing part of it.
class SymmetricColumns {
 public:
  /// Allocates for `width` columns at a time.
  SymmetricColumns(GridExecutor& executor, Workspace& workspace, const View& a, Symmetry symmetry,
                   Index width);

  /// Returns a contiguous block whose sum along the process row has this rank's rows of the
  /// columns. It has a few more rows, of zeros, and is valid until the next call.
  Block partial_columns(const View& a, std::span<const Index> columns);

  /// Copies row and column from[k] over row and column to[k], for each k. The lists must have no
  /// index in common.
  void move(const View& a, std::span<const Index> from, std::span<const Index> to);

  /// Returns the transpose, which is conjugated for a Hermitian matrix.
  Block mirrored(const Block& block) const;

 private:
  /// Copies between the stored parts of the columns and the two buffers.
  void copy_segments(const View& a, std::span<const Index> columns, const Block& by_rows,
                     const Block& by_cols, bool to_a);

  GridExecutor* executor_;
  Symmetry symmetry_;
  local::IndexList segments_;
  RowSelection rows_;
  Block by_rows_, by_cols_, packed_, square_;
};

}  // namespace rubato::dist
