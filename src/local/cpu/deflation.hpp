// The host's part of divide and conquer: it solves the leaves, and deflates each merge.
#pragma once

#include <span>
#include <vector>

#include "local/ops/secular.hpp"

namespace rubato::local::cpu {

/// An eigenpair of a diagonal block of the tridiagonal matrix, reduced to what the merges need.
struct Eigenpair {
  static constexpr Index doubles = 3;

  double value = 0;
  double top = 0, bottom = 0;  ///< The first and last entries of the eigenvector.
};

/// Solves a small tridiagonal eigenproblem with DSTEQR, and throws NumericalError if that does not
/// converge. The square `vectors` may be in either precision.
void solve_leaf(std::span<const double> diagonal, std::span<const double> off_diagonal,
                std::span<Eigenpair> pairs, const Block& vectors);

/// A Givens rotation of two columns: [a_i, a_j] = [c a_i + s a_j, c a_j - s a_i].
struct Rotation {
  Index i, j;
  double c, s;
};

/// The merges of one level after deflation. Their eigenvectors are Q G P diag(U, I), where Q has
/// those of the parts, and U those of D + rho z z^T.
struct Deflations {
  std::vector<Rotation> rotations{};  ///< G applies these in order.
  std::vector<Index> columns{};       ///< P puts this column of Q G in each place.
  std::vector<Index> counts{};        ///< The order of each merge's U.

  /// Deflates the merge of `pairs` in the range `part`, and fills its rows of the table. `coupling`
  /// is the off-diagonal entry before row `cut`, and its magnitude has been subtracted from the two
  /// adjacent diagonal entries. No entry of the matrix may exceed 1.
  void append(std::span<Eigenpair> pairs, Range part, Index cut, double coupling, double tolerance,
              SecularTable table);
};

}  // namespace rubato::local::cpu
