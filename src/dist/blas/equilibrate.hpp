// Chooses the powers of two that equilibrate a matrix, as LAPACK's geequb and poequb do. All calls
// that take a Runtime are collective over the context. The choice is the same on any grid.
//
// The "size" of a row or column is the exponent of its largest entry (see `largest_exponents`).
#pragma once

#include <optional>
#include <vector>

#include "dist/blas/scale.hpp"

namespace rubato::dist {

/// Describes the map from A to P R A C. An empty list stands for the identity.
struct Scaling {
  std::vector<double> rows{}, cols{};   ///< The exponents of R and C.
  std::vector<Index> interchanges{};    ///< LAPACK's pivots for P, which count from 1.
  std::optional<double> norm_before{};  ///< The 1-norm of A, if a factor file is to keep it.

  Powers powers() const { return {rows, cols}; }
  bool is_identity() const { return powers().is_identity() && interchanges.empty(); }
};

/// Rows of a least-squares problem count as weighted if their sizes differ by more bits than this.
inline constexpr double weight_bits = 8;

/// Returns the largest size minus the smallest. Rows or columns of zeros are ignored.
double spread_of(std::span<const double> sizes);

/// Returns the exponents that bring each size to 0. The list is empty if the sizes differ by at
/// most `bits`, and are far from overflow and underflow in the type.
std::vector<double> exponents_for(std::span<const double> sizes, Type type, double bits = 3);

/// Divides each row by its largest entry, and then each column by its largest.
Scaling equilibrate_general(Runtime& runtime, const View& a, std::span<const double> row_sizes);

/// Takes R = C, of which each undoes half of a row's size.
Scaling equilibrate_symmetric(std::span<const double> sizes, Type type);

/// Brings the diagonal near 1, with R = C. Returns nothing if a diagonal entry is not positive.
std::optional<Scaling> equilibrate_definite(Runtime& runtime, const View& a);

/// Returns the interchanges that put the `count` largest rows first, in descending order.
/// Householder QR then keeps the light rows of a weighted problem accurate. The list is empty if no
/// later row is much larger than one of the first `count`.
std::vector<Index> sort_rows(std::span<const double> row_sizes, Index count);

/// A = P R A C
void apply_scaling(Runtime& runtime, const Scaling& scaling, const View& a);

}  // namespace rubato::dist
