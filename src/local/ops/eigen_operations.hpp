// The local operations of the eigensolver. None of their blocks may be a transposed view.
#pragma once

#include "local/ops/column_arithmetic.hpp"
#include "local/ops/diamonds.hpp"
#include "local/ops/householder.hpp"
#include "local/ops/kernel_call.hpp"
#include "local/ops/secular.hpp"

namespace rubato::local {

/// Reduces A to tridiagonal form in one stage, and leaves the reflectors below the subdiagonal as
/// LAPACK's xHETRD does. A has both triangles, and its largest entry is near 1. The real
/// `tridiagonal` gets the diagonal in its first column and the subdiagonal in its second.
struct Hetrd {
  Block a, tau, tridiagonal, scratch{};

  Operands operands() { return {output(a), output(tau), output(tridiagonal), output(scratch)}; }
  KernelCall call() const { return call_on("hetrd", a, a.cols); }
};

/// Runs the sweeps of some groups, which reduce a Hermitian band matrix to real tridiagonal form.
/// The matrix must have a real diagonal, and be scaled so that its largest entry is near 1.
///
/// Column j of `band` has three parts of `diamonds.band` rows. The first carries entries above the
/// diagonal from one sweep to the next on a CPU, the second starts with entry (j, j), and the third
/// has room for the bulges. `store` receives the reflectors and must start as zeros. It is empty if
/// the reflectors are not needed.
struct ChaseBulges {
  Diamonds diamonds;
  Range sweeps;
  Block band, store;
  Block counters;  ///< Workspace with one index for each column.

  /// Returns a view of the band storage that is indexed like the full matrix.
  Block matrix() const { return skewed(band.rows_from(diamonds.band)); }

  /// Views an array whose columns start on the diagonal as the square matrix that it belongs to.
  static Block skewed(const Block& diagonals) {
    return {diagonals.data,   diagonals.cols, diagonals.cols,
            diagonals.ld - 1, diagonals.type, diagonals.memory};
  }

  constexpr Index store_column(Index sweep, Index position) const {
    return diamonds.column_of(sweep, position, sweeps.begin / diamonds.band);
  }

  /// Returns how many steps of the previous sweep must be complete before this step starts. The
  /// step at position p overlaps the previous sweep's step at position p + 1.
  constexpr Index steps_before(Index sweep, Index position) const {
    return sweep == sweeps.begin ? 0 : std::min(position + 2, diamonds.positions(sweep - 1));
  }

  Operands operands() { return {output(band), output(store), output(counters)}; }
  KernelCall call() const {
    return {Kernel::chase_bulges,
            {diamonds.order - (sweeps.begin + sweeps.end) / 2, sweeps.size(), diamonds.band}};
  }
};

/// Returns the reflector for a column of the scaled band. A column whose norm is far below the
/// rounding error is treated as already annihilated, because its squares may have underflowed.
template <class T>
RUBATO_ANYWHERE Reflector<T> bulge_reflector(T alpha, double tail_squares) {
  constexpr double eps = std::numeric_limits<RealPart<T>>::epsilon();
  const bool is_negligible =
      real_of(alpha * conjugated(alpha)) + tail_squares < eps * eps * eps * eps;
  return is_negligible ? Reflector<T>(T(static_cast<RealPart<T>>(real_of(alpha))), 0)
                       : Reflector<T>(alpha, tail_squares);
}

/// Z = Q Z, where Q is the product of the stored reflectors of some groups. A is the real transpose
/// of Z, so a complex row of Z takes two columns of A, with its real and its imaginary parts.
///
/// A complex reflector is thus a real block reflector with the columns v and i v, and one kernel
/// serves all types. It applies a few reflectors at a time, whose V is nearly free of zeros.
struct ApplyDiamonds {
  /// The rows of A must be a multiple of this, and its columns must start on 32-byte boundaries.
  static constexpr Index row_multiple = 16;

  Diamonds diamonds;
  Range groups;
  Block stored, a, scratch{};

  Operands operands() { return {output(a), input(stored), output(scratch)}; }
  KernelCall call() const {
    const Index mean_rows = diamonds.order - (groups.begin + groups.end) * diamonds.band / 2;
    return {Kernel::apply_diamonds,
            {a.rows, std::max(mean_rows, diamonds.band), groups.size() * diamonds.band}};
  }
};

/// Applies Givens rotations to the columns of a real A, in order. For each column (i, j) of `pairs`
/// and (c, s) of `rotations`, [a_i, a_j] = [c a_i + s a_j, c a_j - s a_i].
struct Rotate {
  Block a, pairs, rotations;

  Operands operands() { return {output(a), input(pairs), input(rotations)}; }
  KernelCall call() const { return {Kernel::other, {a.rows, pairs.cols, 1}, "rotate"}; }
};

/// Takes one step of the merges of divide and conquer, for some rows of a SecularTable.
struct Secular {
  SecularStep step;
  Block table;
  Range rows;
  Index order;  ///< The order of the merges, which determines the cost.

  Operands operands() { return {output(table)}; }
  KernelCall call() const { return {Kernel::secular, {rows.size(), order, 1}}; }
};

/// Forms eigenvectors of one merge as the rows of U. `table` has that merge's rows. Row r of U
/// belongs to root `roots[r]`, or to root r if the list is empty, and is zero for a negative root.
/// The columns belong to the poles from `first_pole` on.
struct SecularVectors {
  Block table, roots;
  Index first_pole;
  Block u;

  Operands operands() { return {output(u), input(table), input(roots)}; }
  KernelCall call() const { return call_on("secular_vectors", u); }
};

}  // namespace rubato::local
