// The floating-point operations that each timed routine is credited with.
#pragma once

#include <algorithm>

#include "bench/routines/routine.hpp"
#include "common/operation_counts.hpp"

namespace rubato::bench {

template <Scalar T, Method method>
double factor_operations(Dimensions size) {
  return operation_count(method, size.m, size.n, is_complex<T>);
}

// A solve with two triangular factors costs as much as the product A X.
template <Scalar T>
double product_operations(Dimensions size) {
  return (is_complex<T> ? 8.0 : 2.0) * double(size.m) * double(size.n) * double(size.nrhs);
}

// trsm, trmm and herk work on half of a square matrix.
template <Scalar T>
double triangle_operations(Dimensions size) {
  return product_operations<T>(size) / 2;
}

// Counts only the solve. The work of the condition estimate depends on the matrix.
template <Scalar T>
double solve_operations(Dimensions size) {
  return product_operations<T>({size.n, size.n, 1});
}

// trtri and lauum each cost as much as potrf.
template <Scalar T>
double inverse_operations(Dimensions size) {
  return 2 * factor_operations<T, Method::cholesky>(size);
}

// For a tall A, each column takes 4 m n - 2 n^2 operations for Q and n^2 for R.
template <Scalar T>
double least_squares_operations(Dimensions size) {
  const auto [n, m] = std::minmax(size.m, size.n);
  return factor_operations<T, Method::qr>({m, n}) + 2 * product_operations<T>({m, n, size.nrhs}) -
         product_operations<T>({n, n, size.nrhs}) / 2;
}

inline Index vectors_of(Dimensions size) { return size.nrhs > 0 ? size.nrhs : size.n; }

// Counts the reduction and the back-transformation of the one-stage method.
template <Scalar T, bool with_vectors>
double eig_operations(Dimensions size) {
  return app::eig_operations(size.n, is_complex<T>, with_vectors ? vectors_of(size) : 0);
}

// A pair adds potrf, hegst, which costs three times as much, and trsm on the vectors.
template <Scalar T>
double eig_pair_operations(Dimensions size) {
  return eig_operations<T, true>(size) + 4 * factor_operations<T, Method::cholesky>(size) +
         triangle_operations<T>({size.n, size.n, vectors_of(size)});
}

template <Scalar T>
double svd_operations(Dimensions size) {
  return app::svd_operations(size.m, size.n, is_complex<T>, true, true);
}

}  // namespace rubato::bench
