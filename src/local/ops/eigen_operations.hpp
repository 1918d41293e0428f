// The local operations of the eigensolver. None of their blocks may be a transposed view.
#pragma once

#include "local/ops/column_arithmetic.hpp"
#include "local/ops/diamonds.hpp"
#include "local/ops/householder.hpp"
#include "local/ops/kernel_call.hpp"

namespace rubato::local {

/// Runs a range of the sweeps that reduce a Hermitian band matrix to real tridiagonal form. The
/// matrix must be scaled so that its largest entry is near 1.
///
/// Column j of `band` holds the entries from (j, j) down, followed by as many again for the bulges.
/// `store` receives the reflectors of the groups of these sweeps only, and must start as zeros. It
/// is empty if the reflectors are not needed.
struct ChaseBulges {
  /// The GPU kernel keeps two square blocks of the band in shared memory, which limits its width.
  static constexpr Index widest_band(Index scalar_bytes) { return scalar_bytes > 8 ? 32 : 64; }

  Diamonds diamonds;
  Range sweeps;
  Block band, store;
  Block counters;  ///< Workspace with one index for each column.

  /// Returns a view of the band storage that is indexed like the full matrix.
  Block matrix() const {
    return {band.data, diamonds.order, diamonds.order, band.ld - 1, band.type, band.memory};
  }

  constexpr Index store_column(Index sweep, Index position) const {
    return diamonds.column_of(sweep, position) - diamonds.column_of(sweeps.begin, 0);
  }

  /// Returns how many steps of the previous sweep must be complete before this step starts. The
  /// step at position p overlaps the previous sweep's step at position p + 1.
  constexpr Index steps_before(Index sweep, Index position) const {
    return sweep == sweeps.begin ? 0 : std::min(position + 2, diamonds.positions(sweep - 1));
  }

  Operands operands() { return {output(band), output(store), output(counters)}; }
  KernelCall call() const { return call_on("chase_bulges", band, sweeps.size()); }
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

/// Forms V^H and the product V T of each diamond from its stored reflectors. The results for
/// consecutive diamonds lie side by side.
struct FormDiamonds {
  Index width;
  Block stored, v_adjoint, v_times_t;

  Index count() const { return stored.cols / width; }

  Operands operands() { return {output(v_times_t), output(v_adjoint), input(stored)}; }
  KernelCall call() const { return call_on("form_diamonds", v_times_t, width); }
};

/// Applies Givens rotations to the columns of a real A, in order. For each column (i, j) of `pairs`
/// and (c, s) of `rotations`, [a_i, a_j] = [c a_i + s a_j, c a_j - s a_i].
struct Rotate {
  Block a, pairs, rotations;

  Operands operands() { return {output(a), input(pairs), input(rotations)}; }
  KernelCall call() const { return {Kernel::other, {a.rows, pairs.cols, 1}, "rotate"}; }
};

/// An eigenvalue lambda = origin + shift of D + rho z z^T, where `origin` is an entry of D. This
/// form keeps every difference d_i - lambda accurate. `scale` normalizes the eigenvector.
struct SecularRoot {
  static constexpr Index doubles = 3;

  double origin = 0, shift = 0, scale = 0;

  /// Returns pole - lambda.
  RUBATO_ANYWHERE double distance_to(double pole) const { return (pole - origin) - shift; }
};

/// An entry d_i of D, with its weight z_i.
struct SecularPole {
  static constexpr Index doubles = 2;

  double value = 0, weight = 0;

  /// Returns entry i of the root's unit eigenvector, which is scale z_i / (d_i - lambda).
  RUBATO_ANYWHERE double entry_of(const SecularRoot& root) const {
    return weight / root.distance_to(value) * root.scale;
  }
};

/// Forms the eigenvectors U of D + rho z z^T, with a row for each pole and a column for each root.
struct SecularVectors {
  Block poles, roots, u;

  Operands operands() { return {output(u), input(poles), input(roots)}; }
  KernelCall call() const { return call_on("secular_vectors", u); }
};

/// Copies a real block into a complex one.
struct Widen {
  Block from, to;

  Operands operands() { return {output(to), input(from)}; }
  KernelCall call() const { return call_on("widen", to); }
};

}  // namespace rubato::local
