// The operation counts on which the GFLOP/s of the eigensolver and the SVD are based.
#pragma once

#include <algorithm>

#include "rubato/types.hpp"

namespace rubato::app {

/// Counts one tridiagonal reduction (4/3 n^3) and one back-transformation (2 n^2 per vector),
/// whichever method actually runs.
constexpr double eig_operations(Index order, bool is_complex, Index vectors) {
  const auto n = static_cast<double>(order);
  return (is_complex ? 4 : 1) * n * n * (4 * n / 3 + 2 * static_cast<double>(vectors));
}

/// Counts one bidiagonal reduction, and one back-transformation for each side's thin vectors,
/// whichever method actually runs.
constexpr double svd_operations(Index rows, Index cols, bool is_complex, bool left, bool right) {
  const auto k = static_cast<double>(std::min(rows, cols));
  const auto vectors = [&](bool is_wanted, Index length) {
    return is_wanted ? 4 * static_cast<double>(length) - 2 * k : 0;
  };
  const double reduction = 4 * static_cast<double>(std::max(rows, cols)) - 4 * k / 3;
  return (is_complex ? 4 : 1) * k * k * (reduction + vectors(left, rows) + vectors(right, cols));
}

}  // namespace rubato::app
