// LAPACK's sequence of row interchanges as one permutation: pack, exchange, unpack.
#pragma once

#include <span>
#include <vector>

#include "dist/team.hpp"

namespace rubato::dist {

/// Where each row ends up. Interchanges are taken in from the last to the first, so that one pass
/// yields the permutation that every block column of L has yet to undergo.
class Destinations {
 public:
  explicit Destinations(Index rows);

  /// Puts the interchanges of the rows from `first` on before those it has. Pivots count from 1.
  void prepend(std::span<const Index> pivots, Index first);
  void invert();

  /// Forgets all interchanges, none of which may involve a row before `first`.
  void reset(Index first);

  Index operator[](Index row) const { return destination_[row]; }

 private:
  std::vector<Index> destination_;
};

class RowPermutation {
 public:
  /// For matrices with the rows of `a`, in which at most `moves` rows move.
  RowPermutation(Workspace& workspace, const View& a, Index moves);

  /// The rows of buffer that `apply` needs for each column.
  Index buffer_rows() const { return buffer_rows_; }

  /// Makes this the permutation of the rows from `first` on, in the lane's order.
  void plan(Lane& lane, const Destinations& destinations, Index first);

  /// Collective down the column. `all_rows` is this rank's part of some whole columns.
  void apply(Team& team, Lane& lane, const Block& all_rows, const Block& buffer) const;

 private:
  struct Place {
    int owner;
    Index local;
  };

  Line line_;
  Axis axis_;
  Index first_local_ = 0;  ///< The lists count from this row, and those above it are not touched.
  std::vector<Index> sources_;
  std::vector<Place> places_;  ///< Of every row: looking it up beats dividing.
  Index buffer_rows_;
  local::IndexList rows_;
  std::vector<Range> leaving_;  ///< For each peer and for this rank, a part of `rows_`.
  std::vector<Range> arriving_;
};

/// Permutes whole matrices, a few columns at a time.
class RowPermuter {
 public:
  RowPermuter(Team& team, Workspace& workspace, const View& a);

  /// Moves the rows from `first` on of some columns. Collective down the column.
  void permute(const View& columns, const Destinations& destinations, Index first);

 private:
  Team* team_;
  RowPermutation permutation_;
  Block buffer_;
};

}  // namespace rubato::dist
