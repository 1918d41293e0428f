// The real tridiagonal eigenproblem, by divide and conquer.
//
// A merge needs only the ends of its parts' eigenvectors. So all hosts together find the values
// without any matrix, and leave a record from which the back end can build the vectors.
#pragma once

#include "dist/context/runtime.hpp"
#include "local/cpu/secular.hpp"

namespace rubato::dist {

struct Tridiagonal {
  std::vector<double> diagonal;
  std::vector<double> beside;  ///< As long, and the last is 0.
};

/// Every rank has all of it.
struct MergeTree {
  /// The k-th of 2^depth parts.
  Range part(int depth, Index k) const {
    return local::part_of({0, std::ssize(values)}, k, Index{1} << depth);
  }
  int leaf_depth() const { return narrow(levels.size()); }

  /// The merges that make the parts of one depth. Each has its own stretch of the two lists.
  struct Level {
    std::vector<local::cpu::Merge> merges{};
    std::vector<local::SecularRoot> roots;
    std::vector<double> weights;
  };

  std::vector<Level> levels{};  ///< From the whole matrix down.
  Index leaf_order = 0;
  std::vector<double> leaf_vectors{};  ///< Columns of that many entries, each from its leaf's top.
  std::vector<double> values{};        ///< Ascending.
  std::vector<Index> columns{};        ///< Where the last merge leaves the vector of each.
};

/// Collective over the context. It deflates what the precision of `type` cannot tell apart.
MergeTree solve_tridiagonal(Runtime& runtime, Tridiagonal t, Type type, Index leaf_order);

/// The host memory that this takes on each rank.
double merge_tree_bytes(Index order, Index leaf_order);

}  // namespace rubato::dist
