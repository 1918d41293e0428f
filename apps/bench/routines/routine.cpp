#include "bench/routines/routine.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "bench/harness/matrix_names.hpp"
#include "bench/routines/residuals.hpp"
#include "common/accuracy.hpp"
#include "common/operation_counts.hpp"

namespace rubato::bench {

namespace {

using app::probe_vector;
using app::product;

Index one_column(Index /*n*/) { return 1; }
Index n_columns(Index n) { return n; }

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

template <Scalar T>
constexpr Routine<T> indefinite(std::string_view name, std::string (*matrix)(Index, Index),
                                bool in_survey) {
  return {.name = name,
          .is_blocked = true,
          .in_survey = in_survey,
          .operation_cost = 2,
          .matrix = matrix,
          .operations = factor_operations<T, Method::ldl>,
          .call = call_ldl<T>};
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

template <Scalar T, Method method>
constexpr Routine<T> mixed(std::string_view name, std::string (*matrix)(Index, Index)) {
  return {.name = name,
          .is_blocked = true,
          .refines = true,
          .in_survey = false,
          .matrix = matrix,
          .operations = factor_operations<T, method>,
          .call = call_mixed<T, method>};
}

Index vectors_of(Dimensions size) { return size.nrhs > 0 ? size.nrhs : size.n; }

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

template <Scalar T, bool is_pair>
constexpr Routine<T> eigenproblem(std::string_view name) {
  return {.name = name,
          .counts_vectors = true,
          .is_blocked = true,
          .in_drop_in = true,
          .operation_cost = 3,
          .matrix = definite_matrix,
          .operations = is_pair ? eig_pair_operations<T> : eig_operations<T, true>,
          .call = call_eig<T, is_pair>};
}

template <Scalar T>
double svd_operations(Dimensions size) {
  return app::svd_operations(size.m, size.n, is_complex<T>, true, true);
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

template <Scalar T>
constexpr Routine<T> level_3(std::string_view name, double (*operations)(Dimensions),
                             decltype(Routine<T>::call) call) {
  return {.name = name,
          .default_nrhs = n_columns,
          .in_drop_in = true,
          .matrix = definite_matrix,
          .operations = operations,
          .call = call};
}

template <Scalar T>
constexpr Routine<T> routines[] = {
    {.name = "cholesky",
     .is_blocked = true,
     .in_drop_in = true,
     .matrix = definite_matrix,
     .operations = factor_operations<T, Method::cholesky>,
     .call = call_cholesky<T>},
    {.name = "lu",
     .allows_rectangular = true,
     .is_blocked = true,
     .in_drop_in = true,
     .matrix = random_matrix,
     .operations = factor_operations<T, Method::lu>,
     .call = call_lu<T>},
    {.name = "qr",
     .allows_rectangular = true,
     .is_blocked = true,
     .in_drop_in = true,
     .matrix = random_matrix,
     .operations = factor_operations<T, Method::qr>,
     .call = call_qr<T>},
    {.name = "qrcp",
     .allows_rectangular = true,
     .is_blocked = true,
     .in_drop_in = true,
     .operation_cost = 8,
     .matrix = random_matrix,
     .operations = factor_operations<T, Method::qrcp>,
     .call = call_qrcp<T>},
    indefinite<T>("ldl", indefinite_matrix, true),
    indefinite<T>("ldl-saddle", saddle_matrix, false),
    {.name = "cholesky-solve",
     .default_nrhs = one_column,
     .untimed = Method::cholesky,
     .in_drop_in = true,
     .in_command = true,
     .matrix = definite_matrix,
     .operations = product_operations<T>,
     .call = call_substitute<T, Method::cholesky>},
    {.name = "lu-solve",
     .default_nrhs = one_column,
     .untimed = Method::lu,
     .in_drop_in = true,
     .in_command = true,
     .matrix = random_matrix,
     .operations = product_operations<T>,
     .call = call_substitute<T, Method::lu>},
    {.name = "least-squares",
     .allows_rectangular = true,
     .default_nrhs = one_column,
     .is_blocked = true,
     .in_drop_in = true,
     .in_command = true,
     .matrix = random_matrix,
     .operations = least_squares_operations<T>,
     .call = call_least_squares<T>},
    {.name = "cholesky-inverse",
     .untimed = Method::cholesky,
     .in_drop_in = true,
     .matrix = definite_matrix,
     .operations = inverse_operations<T>,
     .call = call_inverse<T>},
    mixed<T, Method::lu>("mixed-random", random_matrix),
    mixed<T, Method::cholesky>("mixed-spd", definite_matrix),
    mixed<T, Method::cholesky>("mixed-kernel", kernel_matrix),
    eigenproblem<T, false>("eig"),
    eigenproblem<T, true>("eig-pair"),
    {.name = "eigenvalues",
     .is_blocked = true,
     .in_survey = false,
     .matrix = definite_matrix,
     .operations = eig_operations<T, false>,
     .call = call_eigenvalues<T>},
    {.name = "svd",
     .allows_rectangular = true,
     .in_drop_in = true,
     .operation_cost = 6,
     .matrix = random_matrix,
     .operations = svd_operations<T>,
     .call = call_svd<T>},
    {.name = "solve",
     .follows_lu = true,
     .untimed = Method::lu,
     .in_survey = false,
     .matrix = random_matrix,
     .operations = solve_operations<T>,
     .call = call_solve<T>},
    {.name = "substitute",
     .follows_lu = true,
     .reads_once = true,
     .untimed = Method::lu,
     .in_survey = false,
     .matrix = random_matrix,
     .operations = solve_operations<T>,
     .call = call_substitute<T, Method::lu>},
    {.name = "gemm",
     .allows_rectangular = true,
     .default_nrhs = n_columns,
     .in_drop_in = true,
     .matrix = random_matrix,
     .operations = product_operations<T>,
     .call = call_gemm<T>},
    level_3<T>("hemm", product_operations<T>, call_hemm<T>),
    level_3<T>("herk", triangle_operations<T>, call_herk<T>),
    level_3<T>("trmm", triangle_operations<T>, call_triangular<T, false>),
    level_3<T>("trsm", triangle_operations<T>, call_triangular<T, true>),
};

}  // namespace

template <Scalar T>
Problem Routine<T>::problem(Index m, Index n, std::optional<Index> nrhs) const {
  if (default_nrhs != nullptr && !nrhs) nrhs = default_nrhs(n);
  // The checks' sums may run along any dimension.
  const Index longest = std::max({m, n, nrhs.value_or(0)});
  constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
  Problem problem{
      std::string(name), m, n, operations({m, n, nrhs.value_or(0)}),
      std::max(residual_limit(m, n, epsilon), residual_limit(longest, longest, epsilon))};
  problem.nrhs = nrhs;
  if (reads_once) problem.bytes_moved = double(m) * double(n) * sizeof(T);
  return problem;
}

template <Scalar T>
Sample Routine<T>::run(Implementation<T>& implementation, Operands<T>& operands,
                       const Request& request) const {
  try {
    operands.restore();
    Stopwatch watch;
    if (request.energy) watch.meter(operands.work().context());
    const double residual = call(implementation, operands, request, watch);
    return {.seconds = watch.seconds(), .residual = residual, .joules = watch.joules()};
  } catch (const OutOfMemory&) {
    // A peer may need a workspace as large as the matrix, so free device memory and retry.
    if (!operands.move_master_to_host()) throw;
  }
  return run(implementation, operands, request);
}

template <Scalar T>
std::span<const Routine<T>> Routine<T>::all() {
  return routines<T>;
}

template <Scalar T>
const Routine<T>& Routine<T>::named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Routine& routine : routines<T>) {
    if (routine.name == name) return routine;
    names.push_back(routine.name);
  }
  throw InvalidArgument(
      fmt::format("there is no routine '{}'; there are {}, and the kernels in --help", name,
                  fmt::join(names, ", ")));
}

template struct Routine<float>;
template struct Routine<double>;
template struct Routine<std::complex<float>>;
template struct Routine<std::complex<double>>;

}  // namespace rubato::bench
