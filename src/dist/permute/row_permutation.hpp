// Applies a sequence of row interchanges to a distributed matrix as one permutation. Each rank
// packs the rows that move, exchanges them within its process column, and unpacks them.
#pragma once

#include <span>
#include <vector>

#include "dist/context/runtime.hpp"
#include "dist/permute/row_moves.hpp"
#include "local/runtime/small_transfers.hpp"

namespace rubato::dist {

class RowExchange {
 public:
  /// Prepares for matrices whose rows are distributed like those of `a`. At most `moves` rows move.
  RowExchange(Workspace& workspace, const View& a, Index moves);

  /// Returns the number of buffer rows that `apply` needs for each column.
  Index buffer_rows() const { return buffer_rows_; }

  /// Sets the permutation of the rows from `first` on. It takes effect in the lane's order.
  void plan(Lane& lane, std::span<const Move> moves, Index first);

  /// Permutes `part`, which is this rank's part of some columns. It must start at or above row
  /// `first`, and extend to the last row. The call is collective over the process column.
  void apply(GridExecutor& executor, Lane& lane, const Block& part, const Block& buffer) const;

 private:
  Line line_;
  Axis axis_;
  /// The indices count from this local row. The rows above it are not touched.
  Index first_local_ = 0;

  Index buffer_rows_;
  local::IndexList rows_;
  /// These two hold a range of `rows_` for each process row, including this rank's.
  std::vector<Range> outgoing_;
  std::vector<Range> incoming_;
};

/// Permutes whole matrices, a few columns at a time.
class RowPermuter {
 public:
  /// By default, all rows may move.
  RowPermuter(GridExecutor& executor, Workspace& workspace, const View& a, Index most_columns,
              std::optional<Index> most_moves = {});

  /// Permutes the rows from `first` on. `part` is as for `RowExchange::apply`. The call is
  /// collective over the process column.
  void permute(const Block& part, std::span<const Move> moves, Index first);

 private:
  GridExecutor* executor_;
  RowExchange permutation_;
  Block buffer_;
};

/// Applies LAPACK's interchanges, which count from 1, to a matrix in any layout and memory.
/// `Order::backward` undoes them. It is collective over the context.
void interchange_rows(Runtime& runtime, const View& a, std::span<const Index> pivots,
                      local::Order order);

}  // namespace rubato::dist
