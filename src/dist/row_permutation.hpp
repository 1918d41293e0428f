// LAPACK's sequence of row interchanges as one permutation: pack, exchange, unpack.
#pragma once

#include <span>
#include <vector>

#include "dist/team.hpp"
#include "local/mailboxes.hpp"

namespace rubato::dist {

/// Where each row ends up. Interchanges are taken in from the last to the first, so that one pass
/// yields the permutation that every block column of L has yet to undergo.
class Destinations {
 public:
  struct Place {
    int owner;
    Index local;
  };

  Destinations(Workspace& workspace, const Axis& rows);

  /// Puts the interchanges of the rows from `first` on before those it has. Pivots count from 1.
  void prepend(std::span<const Index> pivots, Index first);
  void invert();
  /// Forgets all interchanges, none of which may involve a row before `first`.
  void reset(Index first);

  /// Calls `visit(from, to)` for the rows from `first` on that move. That is in the order of their
  /// destinations, because scattered writes cost more than scattered reads.
  template <class Visit>
  void for_each_move(Index first, Visit visit) {
    find_sources(first);
    for (Index row = first; row < std::ssize(source_); ++row) {
      if (source_[row] != row) visit(places_[source_[row]], places_[row]);
    }
  }

 private:
  void find_sources(Index first);

  std::vector<Index> destination_;
  std::vector<Index> source_;
  std::vector<Place> places_;  ///< Of every row: looking it up beats dividing.
};

class RowPermutation {
 public:
  /// For matrices with the rows of `a`, in which at most `moves` rows move.
  RowPermutation(Workspace& workspace, const View& a, Index moves);

  /// The rows of buffer that `apply` needs for each column.
  Index buffer_rows() const { return buffer_rows_; }

  /// Makes this the permutation of the rows from `first` on, in the lane's order.
  void plan(Lane& lane, Destinations& destinations, Index first);

  /// Collective down the column. `part` is this rank's of some columns, from that row or above.
  void apply(Team& team, Lane& lane, const Block& part, const Block& buffer) const;

 private:
  Line line_;
  Axis axis_;
  Index first_local_ = 0;  ///< The lists count from this row, and those above it are not touched.

  Index buffer_rows_;
  local::IndexList rows_;
  std::vector<Range> leaving_;  ///< For each peer and for this rank, a part of `rows_`.
  std::vector<Range> arriving_;
};

/// Permutes whole matrices, a few columns at a time.
class RowPermuter {
 public:
  RowPermuter(Team& team, Workspace& workspace, const View& a, Index most_columns);

  /// Moves the rows from `first` on, in a part as RowPermutation takes it. Collective down the
  /// column.
  void permute(const Block& part, Destinations& destinations, Index first);

 private:
  Team* team_;
  RowPermutation permutation_;
  Block buffer_;
};

}  // namespace rubato::dist
