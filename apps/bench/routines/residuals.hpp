// The residuals of the answers that one solve with one right-hand side cannot check.
#pragma once

#include <complex>
#include <vector>

#include "common/accuracy.hpp"
#include "rubato/lu.hpp"
#include "support/narrow.hpp"

namespace rubato::bench {

/// Returns max |B - A X| / (|A| max |X| + max |B|), with the infinity norm of A. B must lie in the
/// range of A. Its columns must be of like size, so that one norm can serve them all.
template <Scalar T>
double solution_residual(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& x) {
  const Matrix<T> residual = b.clone();
  gemm(Op::none, Op::none, T(-1), a, x, T(1), residual);
  const app::Wide norm_of_a = norm(Norm::infinity, a);
  const app::Wide scale = norm_of_a * norm(Norm::max, x);
  const double norm_of_b = norm(Norm::max, b);
  return app::ratio(norm(Norm::max, residual), scale + norm_of_b);
}

/// A vector in double precision, of which every rank has all the entries.
template <Scalar T>
using Replicated = std::vector<std::conditional_t<is_complex<T>, std::complex<double>, double>>;

template <Scalar T>
Replicated<T> replicated_probe(Index size) {
  Replicated<T> p(size);
  for (Index i = 0; i < size; ++i) p[i] = std::cos(double(i));
  return p;
}

template <Scalar T>
Matrix<T> distributed(const Context& context, const Replicated<T>& vector) {
  Matrix<T> x(context, std::ssize(vector), 1);
  x.fill([&](Index i, Index /*j*/) { return vector[i]; });
  return x;
}

/// Collective. Calls `add(y, i, j, A(i, j))` for every entry of a host matrix, and returns the sum
/// of all ranks' y. The library has no product with one triangle of a matrix.
template <Scalar T, class Add>
Replicated<T> accumulate_entries(const Matrix<T>& a, Index size, Add add) {
  Replicated<T> y(size);
  std::vector<Index> rows(a.local_rows());
  for (Index i = 0; i < std::ssize(rows); ++i) rows[i] = a.row_axis().global(i);
  for (Index j = 0, cols = a.local_cols(); j < cols; ++j) {
    const Index col = a.col_axis().global(j);
    for (Index i = 0; i < std::ssize(rows); ++i)
      add(y, rows[i], col, typename Replicated<T>::value_type(a.local(i, j)));
  }
  MPI_Allreduce(MPI_IN_PLACE, y.data(), narrow(size * (is_complex<T> ? 2 : 1)), MPI_DOUBLE, MPI_SUM,
                MPI_COMM_WORLD);
  return y;
}

template <Scalar T>
Matrix<T> addressable(const Matrix<T>& a) {
  return is_addressable(a.memory()) ? a : a.clone(Memory::host);
}

/// Returns the residual of A p = P^T L U p, for an A of any shape.
template <Scalar T>
double lu_residual(const Matrix<T>& a, const LU<T>& lu) {
  const Matrix<T> factors = addressable(lu.factors());
  const Index order = std::min(a.rows(), a.cols());
  const Replicated<T> p = replicated_probe<T>(a.cols());
  // z = U p
  const auto z = accumulate_entries(factors, order, [&](auto& sum, Index i, Index j, auto entry) {
    if (i <= j) sum[i] += entry * p[j];
  });
  // y = P^T L z
  auto y = accumulate_entries(factors, a.rows(), [&](auto& sum, Index i, Index j, auto entry) {
    if (i >= j) sum[i] += i == j ? z[j] : entry * z[j];
  });
  const std::vector<Index>& pivots = lu.pivots();
  for (Index i = order - 1; i >= 0; --i) std::swap(y[i], y[pivots[i] - 1]);
  return solution_residual(a, distributed<T>(a.context(), y), distributed<T>(a.context(), p));
}

/// Returns the residual of A x = p for x = inv(A) p, given one triangle of the Hermitian inv(A).
template <Scalar T>
double inverse_residual(const Matrix<T>& a, const Matrix<T>& inverse, Uplo uplo) {
  const Replicated<T> p = replicated_probe<T>(a.cols());
  const auto add = [&](auto& sum, Index i, Index j, auto entry) {
    if (uplo == Uplo::lower ? i < j : i > j) return;
    sum[i] += entry * p[j];
    if constexpr (is_complex<T>) entry = std::conj(entry);
    if (i != j) sum[j] += entry * p[i];
  };
  const Replicated<T> x = accumulate_entries(addressable(inverse), a.rows(), add);
  return solution_residual(a, distributed<T>(a.context(), p), distributed<T>(a.context(), x));
}

}  // namespace rubato::bench
