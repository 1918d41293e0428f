// Where LAPACK's sequences of row interchanges take each row. Pivots count from 1.
//
// Both ways give only the moves that this rank takes part in, and cost it little more than those.
// Two ranks list the moves between them in the same order.
#pragma once

#include <span>
#include <vector>

#include "dist/view.hpp"
#include "local/workspace.hpp"

namespace rubato::dist {

/// From a rank's local row to another's.
struct Move {
  int from_owner, to_owner;
  Index from, to;
};

/// For the interchanges of one panel's rows, from `first` on, none with a row above its own.
std::vector<Move> moves_of_panel(const Axis& rows, std::span<const Index> pivots, Index first);

/// For any number of interchanges. They are taken in from the last to the first, so that one pass
/// yields the permutation that every block column of L has yet to undergo.
class Destinations {
 public:
  Destinations(local::Workspace& workspace, const Axis& rows);

  /// Puts the interchanges of the rows from `first` on before those it has.
  void prepend(std::span<const Index> pivots, Index first);
  void invert() { destination_.swap(source_); }
  /// Forgets all interchanges.
  void reset();

  /// Of the rows from `first` on, until the next call. They are in the order of their destinations,
  /// because scattered writes cost more than scattered reads.
  std::span<const Move> moves(Index first);

 private:
  Axis rows_;
  std::vector<Index> destination_;
  std::vector<Index> source_;
  std::vector<Move> moves_;
};

}  // namespace rubato::dist
