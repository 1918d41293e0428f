// Each call times one routine of an implementation, and returns the residual of its answer.
#pragma once

#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "bench/harness/matrix_names.hpp"
#include "bench/routines/residuals.hpp"
#include "bench/routines/routine.hpp"
#include "common/accuracy.hpp"

namespace rubato::bench {

using app::probe_vector;
using app::product;

/// Solves A x = b with the factors, for a b in the range of A, and returns the backward error.
template <Scalar T, class Factors>
double solve_error(const Matrix<T>& a, const Factors& factors) {
  const Matrix<T> b = product(a, probe_vector(a));
  const Matrix<T> x(a.context(), a.cols(), 1);
  if constexpr (requires { factors.solve(b, x); }) {
    factors.solve(b, x);
  } else {
    copy(b, x);
    factors.solve(x);
  }
  return app::backward_error(a, b, x);
}

template <Scalar T>
double call_cholesky(Implementation<T>& implementation, const Operands<T>& operands,
                     const Request& request, Stopwatch& watch) {
  return solve_error(operands.master(),
                     implementation.cholesky(operands.work(), request.uplo, watch));
}

template <Scalar T>
double call_lu(Implementation<T>& implementation, const Operands<T>& operands,
               const Request& /*request*/, Stopwatch& watch) {
  const Matrix<T>& a = operands.master();
  const LU<T> factors = implementation.lu(operands.work(), watch);
  return a.rows() == a.cols() ? solve_error(a, factors) : lu_residual(a, factors);
}

template <Scalar T>
double call_qr(Implementation<T>& implementation, const Operands<T>& operands,
               const Request& /*request*/, Stopwatch& watch) {
  const Matrix<T>& a = operands.master();
  const QR<T> factors = implementation.qr(operands.work(), watch);
  return a.rows() >= a.cols() ? solve_error(a, factors) : solve_error(a, as_pivoted(factors));
}

template <Scalar T>
double call_qrcp(Implementation<T>& implementation, const Operands<T>& operands,
                 const Request& /*request*/, Stopwatch& watch) {
  return solve_error(operands.master(), implementation.qrcp(operands.work(), watch));
}

template <Scalar T>
double call_ldl(Implementation<T>& implementation, const Operands<T>& operands,
                const Request& request, Stopwatch& watch) {
  const Matrix<T>& a = operands.master();
  const Matrix<T> b = product(a, probe_vector(a));
  const Matrix<T> x = b.clone();
  implementation.ldl(operands.work(), request.uplo, x, watch);
  return app::backward_error(a, b, x);
}

template <Scalar T, Method method>
double call_substitute(Implementation<T>& implementation, const Operands<T>& operands,
                       const Request& request, Stopwatch& watch) {
  const Matrix<T>& b = operands.system(request.nrhs.value_or(1)).b;
  const Matrix<T> x = b.clone();
  if constexpr (method == Method::lu) {
    implementation.lu_solve(operands.work(), x, watch);
  } else {
    implementation.cholesky_solve(operands.work(), request.uplo, x, watch);
  }
  return solution_residual(operands.master(), b, x);
}

template <Scalar T>
double call_least_squares(Implementation<T>& implementation, const Operands<T>& operands,
                          const Request& request, Stopwatch& watch) {
  const Matrix<T>& b = operands.system(request.nrhs.value_or(1)).b;
  return solution_residual(operands.master(), b,
                           implementation.least_squares(operands.work(), b, watch));
}

template <Scalar T>
double call_inverse(Implementation<T>& implementation, const Operands<T>& operands,
                    const Request& request, Stopwatch& watch) {
  implementation.cholesky_inverse(operands.work(), request.uplo, watch);
  return inverse_residual(operands.master(), operands.work(), request.uplo);
}

template <Scalar T, Method method>
double call_mixed(Implementation<T>& implementation, const Operands<T>& operands,
                  const Request& /*request*/, Stopwatch& watch) {
  const Matrix<T>& a = operands.master();
  const Matrix<T> b = product(a, probe_vector(a)).clone(operands.work().memory());
  const Matrix<T> x(a.context(), a.cols(), 1, b.memory());
  implementation.solve(method, operands.work(), b, x, watch);
  return app::backward_error(a, b, x);
}

// Without eigenvectors, the check is that the sum of the squared eigenvalues equals |A|_F^2.
template <Scalar T>
double call_eigenvalues(Implementation<T>& implementation, const Operands<T>& operands,
                        const Request& /*request*/, Stopwatch& watch) {
  const std::vector<double> values = implementation.eig(operands.work(), 0, watch);
  if (!std::ranges::is_sorted(values)) return HUGE_VAL;
  const double squares = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
  return std::abs(std::sqrt(squares) / norm(Norm::frobenius, operands.master()) - 1);
}

// Returns a positive definite B that is unrelated to gen:spd, which uses the lower triangle.
template <Scalar T>
Matrix<T> second_definite_matrix(const Matrix<T>& a) {
  Matrix<T> b = zeros_like(a, a.rows(), a.cols());
  read_matrix(random_matrix(a.rows(), a.cols()), b);
  mirror(Uplo::upper, b);
  shift_diagonal(b, 2 * std::sqrt(static_cast<Real<T>>(a.rows())));
  return b;
}

template <Scalar T, bool is_pair>
double call_eig(Implementation<T>& implementation, const Operands<T>& operands,
                const Request& request, Stopwatch& watch) {
  const Matrix<T>& work = operands.work();
  const Index vectors = request.nrhs.value_or(work.cols());
  const auto b = is_pair ? std::optional(second_definite_matrix(work)) : std::nullopt;
  const std::vector<double> values = b ? implementation.eig_pair(work, b->clone(), vectors, watch)
                                       : implementation.eig(work, vectors, watch);
  if (std::ssize(values) < vectors || !std::ranges::is_sorted(values)) return HUGE_VAL;
  const auto [residual, orthogonality] = app::measure_eigenpairs<T>(
      operands.master(), b, values, work.submatrix(0, 0, work.rows(), vectors));
  return residual + orthogonality;
}

template <Scalar T>
double call_svd(Implementation<T>& implementation, const Operands<T>& operands,
                const Request& /*request*/, Stopwatch& watch) {
  const Matrix<T>& work = operands.work();
  const Matrix<T> u = zeros_like(work, work.rows(), diagonal_size(work));
  const Matrix<T> v = zeros_like(work, work.cols(), diagonal_size(work));
  const std::vector<double> values = implementation.svd(work, u, v, watch);
  if (!std::ranges::is_sorted(values, std::greater()) || values.back() < 0) return HUGE_VAL;
  const auto [residual, orthogonality] = app::measure_svd(operands.master(), values, u, v);
  return app::worse(residual, orthogonality);
}

// Any solution proves |inv(A)| >= |x| / |b|, and so rcond <= |b| / (|A| |x|). The estimator
// searches for the worst b, so its rcond should not be far above that bound.
template <Scalar T>
bool is_plausible_rcond(double rcond, const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& x) {
  constexpr double slack = 10;
  const double bound = norm(Norm::one, b) / norm(Norm::one, x) / norm(Norm::one, a);
  return rcond > 0 && rcond <= slack * bound;
}

template <Scalar T>
double call_solve(Implementation<T>& implementation, const Operands<T>& operands,
                  const Request& /*request*/, Stopwatch& watch) {
  const Matrix<T>& a = operands.master();
  Stopwatch untimed;
  const LU<T> factors = implementation.lu(operands.work(), untimed);
  const Matrix<T> b = probe_vector(a);
  const Matrix<T> x = b.clone(operands.work().memory());
  watch.start();
  factors.solve(x);
  const double rcond = factors.rcond();
  watch.stop();
  if (!is_plausible_rcond(rcond, a, b, x)) return std::numeric_limits<double>::infinity();
  return app::backward_error(a, b, x);
}

// Times C = A B, and checks C p = A (B p). Where it can be, B is the square top of A and C is the
// work matrix, which saves two matrices.
template <Scalar T>
double call_gemm(Implementation<T>& implementation, const Operands<T>& operands,
                 const Request& request, Stopwatch& watch) {
  const Matrix<T> a = operands.input();
  const Index nrhs = request.nrhs.value_or(a.cols());
  const bool is_top = nrhs == a.cols() && nrhs <= a.rows();
  const Matrix<T> b = is_top ? a.submatrix(0, 0, nrhs, nrhs) : operands.system(nrhs).x;
  const Matrix<T> c = is_top ? operands.work() : zeros_like(a, a.rows(), nrhs);
  implementation.gemm(a, b, c, watch);
  const Matrix<T> p = probe_vector(c);
  const Matrix<T> expected = product(a, product(b, p));
  return app::distance(product(c, p), expected);
}

template <Scalar T>
const Matrix<T>& random_columns(const Operands<T>& operands, const Request& request) {
  return operands.system(request.nrhs.value_or(operands.work().cols())).x;
}

template <Scalar T>
double call_hemm(Implementation<T>& implementation, const Operands<T>& operands,
                 const Request& request, Stopwatch& watch) {
  const Matrix<T>& b = random_columns(operands, request);
  const Matrix<T> c = zeros_like(b, b.rows(), b.cols());
  keep_triangle(request.uplo, operands.work());
  implementation.hemm(operands.work(), request.uplo, b, c, watch);
  return solution_residual(operands.master(), c, b);
}

// Checks C p = B (B^H p). The error is relative to |C|, because B^H p may cancel.
template <Scalar T>
double call_herk(Implementation<T>& implementation, const Operands<T>& operands,
                 const Request& request, Stopwatch& watch) {
  const Matrix<T>& b = random_columns(operands, request);
  const Matrix<T>& c = operands.work();
  implementation.herk(b, request.uplo, c, watch);
  mirror(request.uplo, c);
  const Matrix<T> p = probe_vector(c);
  return app::distance(product(c, p), product(b, product(b, p, Op::adjoint)),
                       norm(Norm::frobenius, c));
}

// The other triangle of A is cleared only after the call, which must not read it.
template <Scalar T, bool solves>
double call_triangular(Implementation<T>& implementation, const Operands<T>& operands,
                       const Request& request, Stopwatch& watch) {
  const Matrix<T>& a = operands.work();
  const Matrix<T>& b = random_columns(operands, request);
  const Matrix<T> result = b.clone();
  if constexpr (solves) {
    implementation.trsm(a, request.uplo, result, watch);
  } else {
    implementation.trmm(a, request.uplo, result, watch);
  }
  operands.restore();
  keep_triangle(request.uplo, a);
  return solves ? solution_residual(a, b, result) : solution_residual(a, result, b);
}

}  // namespace rubato::bench
