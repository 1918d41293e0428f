// How well a computed X solves A X = B, or an eigenproblem.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "rubato/operations.hpp"

namespace rubato::app {

/// Products of norms can leave the range of double when the norms themselves do not.
using Wide = long double;

/// An exact answer has no error even at a scale of 0. An infinite scale would hide any: it gives
/// NaN.
double ratio(double error, Wide scale);

/// The larger, or NaN if either is.
inline double worse(double a, double b) { return std::isnan(a) || a > b ? a : b; }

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

/// No entry is zero, so a product with it depends on every column of the matrix.
template <Scalar T>
Matrix<T> probe_vector(const Matrix<T>& a) {
  Matrix<T> x(a.context(), a.cols(), 1);
  x.fill([](Index i, Index /*j*/) { return static_cast<Real<T>>(std::cos(double(i))); });
  return x;
}

template <Scalar T>
Matrix<T> product(const Matrix<T>& a, const Matrix<T>& x, Op op = Op::none) {
  Matrix<T> result(a.context(), op == Op::none ? a.rows() : a.cols(), x.cols());
  gemm(op, Op::none, T(1), a, x, T(0), result);
  return result;
}

/// |x - y| over a scale, by default |y|, in the 2-norm. For host vectors in one layout.
template <Scalar T>
double distance(const Matrix<T>& x, const Matrix<T>& y, std::optional<Wide> scale = {}) {
  const Matrix<T> difference = x.clone();
  for (Index i = 0; i < x.local_rows() * x.local_cols(); ++i)
    difference.local(i, 0) -= y.local(i, 0);
  return ratio(norm(Norm::frobenius, difference), scale ? *scale : norm(Norm::frobenius, y));
}

/// Of one combination Z p of all the vectors, which costs little.
struct EigenAccuracy {
  double residual;  ///< |A Z p - B Z W p| / (|A| |Z p| + |B| |Z W p|), with 1-norms of A and B.
  double orthogonality;  ///< |Z^H B Z p - p| / |p|
};

template <Scalar T>
EigenAccuracy measure_eigenpairs(const Matrix<T>& a, const std::optional<Matrix<T>>& b,
                                 const std::vector<double>& values, const Matrix<T>& z) {
  const auto times_b = [&](const Matrix<T>& x) { return b ? product(*b, x) : x; };
  const Matrix<T> p = probe_vector(z);
  const Matrix<T> weighted = p.clone();
  for (Index i = 0; i < p.local_rows() * p.local_cols(); ++i)
    weighted.local(i, 0) *= static_cast<Real<T>>(values[p.row_axis().global(i)]);
  const Matrix<T> x = product(z, p);
  const Matrix<T> y = product(z, weighted);
  const Wide scale = Wide(norm(Norm::one, a)) * norm(Norm::frobenius, x) +
                     Wide(b ? norm(Norm::one, *b) : 1) * norm(Norm::frobenius, y);
  return {distance(product(a, x), times_b(y), scale),
          distance(product(z, times_b(x), Op::adjoint), p)};
}

}  // namespace rubato::app
