// p?gels. Besides the solution X, it must leave the QR or LQ factors in A, and below X the
// components of the residual in the basis Q.
#pragma once

#include <cmath>
#include <limits>

#include "rubato/operations.hpp"
#include "rubato/qr.hpp"

namespace rubato::scalapack {

/// Returns a power of two that scales `largest` safely into the range of T. It is usually 1.
template <Scalar T>
Real<T> safe_scale(double largest) {
  using Limits = std::numeric_limits<Real<T>>;
  constexpr int limit = -Limits::min_exponent - Limits::digits;
  const int exponent = largest > 0 && std::isfinite(largest) ? std::ilogb(largest) : 0;
  return std::ldexp(Real<T>{1}, std::clamp(exponent, -limit, limit) - exponent);
}

template <Scalar T, class Change>
void change_entries(const Matrix<T>& a, Change change) {
  for (Index j = 0, width = a.local_cols(), height = a.local_rows(); j < width; ++j) {
    for (Index i = 0; i < height; ++i) a.local(i, j) = change(a.local(i, j));
  }
}

template <Scalar T>
void conjugate(const Matrix<T>& a) {
  if constexpr (is_complex<T>) change_entries(a, [](T entry) { return std::conj(entry); });
}

/// B has max(m, n) rows. If R's diagonal has a zero, this returns the position of the first, from
/// 1, and leaves B unchanged.
template <Scalar T>
Index solve_least_squares(const Matrix<T>& given, bool adjoint, const Matrix<T>& b) {
  const auto zero = [](Index, Index) { return 0; };
  const double largest = b.cols() > 0 ? norm(Norm::max, given) : 0;
  if (largest == 0) {
    b.fill(zero);
    return 0;
  }
  // The QR factors of A^T are stored exactly as the LQ factors of a wide A. A system in A is the
  // conjugate of the system in A^T with the opposite op, so B is conjugated before and after.
  const bool is_wide = given.rows() < given.cols();
  const Matrix<T> a = is_wide ? given.transposed() : given;
  const bool is_overdetermined = adjoint == is_wide;
  const Matrix<T> top = b.submatrix(0, 0, a.cols(), b.cols());
  const Matrix<T> rest = b.submatrix(a.cols(), 0, a.rows() - a.cols(), b.cols());

  const Real<T> a_scale = safe_scale<T>(largest);
  scale(a_scale, a);
  const QR<T> factors = qr(a, {.precision = Precision::full});
  if (!factors.ok()) return factors.info();

  if (!is_overdetermined) rest.fill(zero);
  const Real<T> b_scale = safe_scale<T>(norm(Norm::max, b));
  scale(b_scale, b);
  if (is_wide) conjugate(b);
  if (is_overdetermined) {
    // X = inv(R) Q^H B
    factors.apply_q(b, Op::adjoint);
    factors.solve_r(top);
  } else {
    // X = Q [inv(R^H) B; 0]
    factors.solve_r(top, Op::adjoint);
    factors.apply_q(b);
  }
  if (is_wide) conjugate(b);
  scale(a_scale / b_scale, top);
  scale((is_overdetermined ? 1 : a_scale) / b_scale, rest);
  return 0;
}

}  // namespace rubato::scalapack
