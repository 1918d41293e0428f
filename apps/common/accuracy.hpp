// Measures the accuracy of solutions, eigenpairs and SVDs, for rubato-bench and `rubato`.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "rubato/operations.hpp"

namespace rubato::app {

/// Products of norms can leave the range of double when the norms themselves do not.
using Wide = long double;

/// Returns error / scale. An error of 0 gives 0 even at a scale of 0. A scale that is not finite
/// would hide any error, so it gives NaN.
double ratio(double error, Wide scale);

/// Returns the larger error, or NaN if either is NaN.
inline double worse(double a, double b) { return std::isnan(a) || a > b ? a : b; }

/// Collective. Returns the largest backward error of any column of X, or NaN if any is NaN. With
/// r = b - A x and infinity norms, the error is
///
///   |r| / (|A| |x| + |b|)              if A is square or wide
///   |A^H r| / (|A| (|A| |x| + |b|))    if A is tall, since least squares may leave a residual
///
/// The matrices may have any layouts and be in any memory. They are not changed.
template <Scalar T>
double backward_error(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& x);

/// Returns a fixed vector x for A x. No entry is zero, so the product depends on every column of A.
template <Scalar T>
Matrix<T> probe_vector(const Matrix<T>& a) {
  Matrix<T> x(a.context(), a.cols(), 1);
  x.fill([](Index i, Index /*j*/) { return static_cast<Real<T>>(std::cos(double(i))); });
  return x;
}

/// Returns op(A) X in host memory.
template <Scalar T>
Matrix<T> product(const Matrix<T>& a, const Matrix<T>& x, Op op = Op::none) {
  Matrix<T> result(a.context(), op == Op::none ? a.rows() : a.cols(), x.cols());
  gemm(op, Op::none, T(1), a, x, T(0), result);
  return result;
}

/// Returns |x - y| / scale in the 2-norm, where the default scale is |y|. Both must be host vectors
/// with the same layout.
template <Scalar T>
double distance(const Matrix<T>& x, const Matrix<T>& y, std::optional<Wide> scale = {}) {
  const Matrix<T> difference = x.clone();
  for (Index i = 0; i < x.local_rows() * x.local_cols(); ++i)
    difference.local(i, 0) -= y.local(i, 0);
  return ratio(norm(Norm::frobenius, difference), scale ? *scale : norm(Norm::frobenius, y));
}

/// Returns diag(weights) x for a host vector x.
template <Scalar T>
Matrix<T> weighted(const std::vector<double>& weights, const Matrix<T>& x) {
  Matrix<T> result = x.clone();
  for (Index i = 0; i < x.local_rows() * x.local_cols(); ++i)
    result.local(i, 0) *= static_cast<Real<T>>(weights[x.row_axis().global(i)]);
  return result;
}

/// The errors of a decomposition. They are measured on one combination of its vectors, which
/// is cheap.
struct Accuracy {
  double residual;
  double orthogonality;
};

/// With the eigenvalues in W, the residual is |A Z p - B Z W p| / (|A| |Z p| + |B| |Z W p|), in
/// 1-norms of A and B. The orthogonality is |Z^H B Z p - p| / |p|.
template <Scalar T>
Accuracy measure_eigenpairs(const Matrix<T>& a, const std::optional<Matrix<T>>& b,
                            const std::vector<double>& values, const Matrix<T>& z) {
  const auto times_b = [&](const Matrix<T>& x) { return b ? product(*b, x) : x; };
  const Matrix<T> p = probe_vector(z);
  const Matrix<T> x = product(z, p);
  const Matrix<T> y = product(z, weighted(values, p));
  const Wide scale = Wide(norm(Norm::one, a)) * norm(Norm::frobenius, x) +
                     Wide(b ? norm(Norm::one, *b) : 1) * norm(Norm::frobenius, y);
  return {distance(product(a, x), times_b(y), scale),
          distance(product(z, times_b(x), Op::adjoint), p)};
}

/// Returns a probe vector of norm 1, whose product with A cannot exceed A's 2-norm.
template <Scalar T>
Matrix<T> unit_probe_vector(const Matrix<T>& a) {
  Matrix<T> p = probe_vector(a);
  scale(static_cast<Real<T>>(1 / norm(Norm::frobenius, p)), p);
  return p;
}

/// Returns |Q^H Q p - p| for |p| = 1.
template <Scalar T>
double orthogonality_of(const Matrix<T>& q) {
  const Matrix<T> p = unit_probe_vector(q);
  return distance(product(q, product(q, p), Op::adjoint), p);
}

/// The residual is |A p - U S V^H p| / s1, where |p| = 1 and s1 is the largest singular value. The
/// orthogonality is the worse of U's and V's.
template <Scalar T>
Accuracy measure_svd(const Matrix<T>& a, const std::vector<double>& values, const Matrix<T>& u,
                     const Matrix<T>& v) {
  const Matrix<T> p = unit_probe_vector(a);
  const Matrix<T> y = product(u, weighted(values, product(v, p, Op::adjoint)));
  return {distance(product(a, p), y, values.front()),
          worse(orthogonality_of(u), orthogonality_of(v))};
}

/// Measures only the left singular vectors Q of M = op(A), which is A or A^H. The residual is
/// |M M^H Q p - Q S^2 p| / s1^2.
template <Scalar T>
Accuracy measure_singular_vectors(const Matrix<T>& a, Op op, const std::vector<double>& values,
                                  const Matrix<T>& q) {
  // Both sides are divided by s1 between their two products, so that no square overflows.
  const auto reduced = [largest = values.front()](Matrix<T> x) {
    for (Index i = 0; i < x.local_rows() * x.local_cols() && largest > 0; ++i)
      x.local(i, 0) /= static_cast<Real<T>>(largest);
    return x;
  };
  const Matrix<T> p = unit_probe_vector(q);
  const Matrix<T> x = product(a, product(q, p), op == Op::none ? Op::adjoint : Op::none);
  const Matrix<T> y = product(q, weighted(values, reduced(weighted(values, p))));
  return {distance(product(a, reduced(x), op), y, values.front()), orthogonality_of(q)};
}

}  // namespace rubato::app
