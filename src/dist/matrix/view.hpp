// View is a distributed matrix as the algorithms see it. It consists of this rank's local block,
// and of the two axes that map global rows and columns to ranks. It does not own its memory.
#pragma once

#include <vector>

#include "dist/matrix/axis.hpp"
#include "dist/matrix/grid.hpp"
#include "dist/matrix/slabs.hpp"
#include "local/memory/block.hpp"

namespace rubato::dist {

using local::Block;
using local::Number;
using local::pieces_of;
using local::Type;

/// Rounds up to a multiple of 8. Tensor cores are slow on columns that do not start on one.
constexpr Index aligned_rows(Index rows) { return local::ceil_div(rows, 8) * 8; }

struct View {
  Block local;
  Axis rows, cols;
  const Grid* grid = nullptr;
  bool flipped = false;  ///< The rows are distributed over the process columns, as after `t()`.

  /// If the slabs have a width, the view is windowed: `local` holds only one slab at a time, so a
  /// `part` must lie within one slab.
  Slabs slabs{};

  bool is_windowed() const { return slabs.width > 0; }
  Type type() const { return local.type; }
  Range rows_from(Index begin) const { return {begin, rows.size}; }
  Range all_cols() const { return {0, cols.size}; }
  bool holds_diagonal(Index i) const { return rows.is_mine(i) && cols.is_mine(i); }

  /// Returns the index in `local` of this rank's first column at or after global column `column`.
  Index local_column(Index column) const {
    return cols.local(column) - (is_windowed() ? cols.local(slabs.begin_of(column)) : 0);
  }

  /// Returns this rank's part of a sub-matrix, which is given by global indices.
  Block part(Range row_range, Range col_range) const {
    return local.sub(rows.local(row_range.begin), local_column(col_range.begin),
                     local_count(rows, row_range), local_count(cols, col_range));
  }

  View sub(Range row_range, Range col_range) const {
    return {part(row_range, col_range), rows.slice(row_range.begin, row_range.size()),
            cols.slice(col_range.begin, col_range.size()), grid, flipped};
  }

  View columns(Range col_range) const { return sub(rows_from(0), col_range); }

  View t() const { return {local.t(), cols, rows, grid, !flipped}; }
  View conj() const { return {local.conj(), rows, cols, grid, flipped}; }
  View adjoint() const { return t().conj(); }
  View with(Op op) const { return op == Op::none ? *this : op == Op::transpose ? t() : adjoint(); }

  /// `along_row` gives the ranks that hold the same rows as this one, and `down_column` gives those
  /// that hold the same columns.
  Line along_row() const { return flipped ? Line::column : Line::row; }
  Line down_column() const { return flipped ? Line::row : Line::column; }

  /// Returns the context's rank that has these positions on the row and column axes.
  int rank_at(int row_owner, int col_owner) const {
    return flipped ? grid->ranks[col_owner * grid->shape.cols + row_owner]
                   : grid->ranks[row_owner * grid->shape.cols + col_owner];
  }

  int diagonal_rank(Index i) const { return rank_at(rows.owner(i), cols.owner(i)); }

  /// Returns true if both views distribute their rows in the same way over the same ranks.
  bool has_same_rows_as(const View& other) const {
    const bool same_ranks = grid->ranks.size() == 1
                                ? grid->ranks == other.grid->ranks
                                : grid == other.grid && flipped == other.flipped;
    return same_ranks && same_distribution(rows, other.rows);
  }

  bool is_distributed_like(const View& other) const {
    return has_same_rows_as(other) && same_distribution(cols, other.cols);
  }

  /// Makes a distributed matrix of `block`, which has the same local rows as this view. All its
  /// columns belong to position `owner` on the column axis. The other ranks may use their `block`
  /// for copies or partial sums.
  View beside(const Block& block, int owner = 0) const {
    const Axis axis{block.cols, std::max<Index>(block.cols, 1), 0, owner, cols.ranks, cols.me};
    return {block.col_range(0, axis.local_size()), rows, axis, grid, flipped};
  }
};

inline View leading_square(const View& a) {
  const Range range{0, std::min(a.rows.size, a.cols.size)};
  return a.sub(range, range);
}

/// Returns an m x n view with square blocks and no memory.
inline View shape_on(const Grid& grid, Type type, Index m, Index n, Index block, Memory memory) {
  const Axis rows{m, block, 0, 0, grid.shape.rows, grid.row};
  const Axis cols{n, block, 0, 0, grid.shape.cols, grid.col};
  return {local::shape_only(type, rows.local_size(), cols.local_size(), memory), rows, cols, &grid};
}

/// Returns an m x n host view with no memory. Its columns are distributed cyclically over the first
/// process row, so that each is whole on one rank.
inline View whole_columns_on(const Grid& grid, Type type, Index m, Index n) {
  const Axis rows{m, std::max<Index>(m, 1), 0, 0, grid.shape.rows, grid.row};
  const Axis cols{n, 1, 0, 0, grid.shape.cols, grid.col};
  return {local::shape_only(type, rows.local_size(), cols.local_size()), rows, cols, &grid};
}

/// Cuts a range of the diagonal into squares that each lie on one rank. It works for any layout.
inline std::vector<Range> diagonal_blocks_of(const View& a, Range range) {
  std::vector<Range> blocks;
  for (Index begin = range.begin; begin < range.end; begin = blocks.back().end) {
    Index end = range.end;
    for (const Axis& axis : {a.rows, a.cols}) {
      if (axis.ranks > 1) end = std::min(end, axis.block_end(begin));
    }
    blocks.push_back({begin, end});
  }
  return blocks;
}

}  // namespace rubato::dist
