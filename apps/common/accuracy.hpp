// How well a computed X solves A X = B.
#pragma once

#include <optional>

#include "rubato/matrix.hpp"

namespace rubato::app {

/// Each figure is the largest over the columns, and NaN if any is.
struct Accuracy {
  /// |r| / (|A| |x| + |b|) in the infinity norm, where r = b - A x.
  /// For a fit it is |A^H r| / (|A| (|A| |x| + |b|)).
  double backward_error = 0;
  std::optional<double> residual_norm{};  ///< |r| in the 2-norm, for a fit.
};

/// Collective. The matrices may be in any layouts and memories, and are left as they are. A fit,
/// as a tall A always gives, may leave a residual.
template <Scalar T>
Accuracy measure_accuracy(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& x,
                          bool is_fit = false);

}  // namespace rubato::app
