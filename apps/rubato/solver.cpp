#include "solver.hpp"

#include <fmt/core.h>

#include <cmath>
#include <iostream>
#include <limits>

#include "any_factorization.hpp"
#include "common/accuracy.hpp"
#include "common/program.hpp"
#include "hermitian.hpp"
#include "original.hpp"
#include "progress.hpp"
#include "stopwatch.hpp"

namespace rubato::app {

namespace {

template <Scalar T>
constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();

template <Scalar T>
bool is_finite(const Matrix<T>& a) {
  return std::isfinite(norm(Norm::max, a));
}

void warn(Report& report, const std::string& message) {
  print_warning(message);
  report.warnings.push_back(message);
}

template <Scalar T>
Matrix<T> right_hand_sides(const SolveRequest& request, const Matrix<T>& a) {
  if (!request.b.empty()) return read_matrix<T>(a.context(), request.b);
  const Matrix<T> ones(a.context(), a.cols(), 1);
  ones.fill([](Index, Index) { return T(1); });
  Matrix<T> b(a.context(), a.rows(), 1);
  gemm(Op::none, Op::none, T(1), a, ones, T(0), b);
  if (!is_finite(b)) throw InvalidArgument(request.a + ": its product with ones overflows; give B");
  return b;
}

// Cholesky reads one triangle, and would solve another problem if the other one differed.
template <Scalar T>
void require_hermitian(const std::string& name, const Matrix<T>& a) {
  const double rounding = 16 * epsilon<T>;  // As in a product such as G D G^H.
  if (const auto entry = find_non_hermitian_entry(a, rounding)) {
    throw InvalidArgument(
        fmt::format("{0}: --method cholesky needs a {1} matrix, and entry ({2}, {3}) is not {4} "
                    "entry ({3}, {2})",
                    name, is_complex<T> ? "Hermitian" : "symmetric", entry->row + 1, entry->col + 1,
                    is_complex<T> ? "the conjugate of" : "equal to"));
  }
}

template <Scalar T>
Method first_method(const SolveRequest& request, const Matrix<T>& a) {
  if (request.method == Method::cholesky) require_hermitian(request.a, a);
  if (request.method) return *request.method;
  if (a.rows() != a.cols()) return Method::qr;
  return find_non_hermitian_entry(a, 0) ? Method::lu : Method::cholesky;
}

// CUDA loads each kernel on its first use, which is no part of the time to factor.
template <Scalar T>
void load_kernels(Method method, const Matrix<T>& a) {
  const Index n = std::min({a.rows(), a.cols(), Index{2048}});
  const std::string name =
      fmt::format("gen:{}:{}", method == Method::cholesky ? "spd" : "random", n);
  const AnyFactorization<T> discarded(method, read_matrix<T>(a.context(), name));
}

template <Scalar T>
AnyFactorization<T> factor(const Matrix<T>& a, Original<T>& original, Report& report) {
  Progress progress(std::cerr);
  FactorOptions options;
  if (is_root()) options.observers.push_back(&progress);
  while (true) {
    try {
      if (a.context().backend() == Backend::cuda) load_kernels(report.method, a);
      const Stopwatch stopwatch;
      AnyFactorization<T> factors(report.method, a, options);
      report.seconds.factor = stopwatch.seconds();
      report.plan = factors->plan();
      report.info = factors->info();
      return factors;
    } catch (const OutOfMemory&) {
      if (!original.give_up_copy()) throw;
    }
  }
}

std::string describe_breakdown(const Report& report) {
  if (report.method == Method::cholesky) {
    return fmt::format("is not positive definite: pivot {} is not positive", report.info);
  }
  if (report.plan.pivoting == Pivoting::none) {
    return fmt::format("is singular or needs pivoting: pivot {} is zero", report.info);
  }
  if (report.method == Method::lu) return fmt::format("is singular: pivot {} is zero", report.info);
  return fmt::format("is not of full rank: {} {} depends on those before it",
                     report.m < report.n ? "row" : "column", report.info);
}

// All that needs the factors, whose storage is free again afterwards.
template <Scalar T>
void factor_and_solve(const SolveRequest& request, const Matrix<T>& a, Original<T>& original,
                      const Matrix<T>& b, const Matrix<T>& x, Report& report) {
  std::optional factors = factor(a, original, report);
  if (report.info != 0 && report.method == Method::cholesky && !request.method) {
    factors.reset();
    original.restore();
    report.method = Method::lu;
    factors = factor(a, original, report);
  }
  if (report.info != 0) {
    report.failure = fmt::format("{}: the matrix {}", request.a, describe_breakdown(report));
    return;
  }
  const double operations = operation_count(report.method, std::max(report.m, report.n),
                                            std::min(report.m, report.n), is_complex<T>);
  report.gflops = operations / *report.seconds.factor / 1e9;

  const Stopwatch stopwatch;
  factors->solve(b, x);
  report.seconds.solve = stopwatch.seconds();

  if (report.m == report.n) report.log_abs_det = (*factors)->log_abs_det();
  if (request.check) report.rcond = (*factors)->rcond();
  if (!is_finite(x)) {
    report.failure = request.a + ": the solution overflows; the matrix is singular or badly scaled";
  } else if (!std::isfinite(report.log_abs_det.value_or(0))) {
    report.failure = request.a + ": the factors overflow; scale the matrix down";
  }
}

// Rounding errors add up like a random walk, and 30 is the margin that LAPACK's tests allow.
template <Scalar T>
double error_from_rounding(const Matrix<T>& a) {
  const double size = static_cast<double>(std::max(a.rows(), a.cols()));
  const double bound = 30 * std::sqrt(size) * epsilon<T>;
  if (a.rows() <= a.cols()) return bound;
  // A^H r sums down A's long columns, but is measured against the sums along its short rows.
  return bound * std::max(1.0, norm(Norm::one, a) / norm(Norm::infinity, a));
}

const char* remedy(const Report& report) {
  if (report.method != Method::lu) return "";
  return report.plan.pivoting == Pivoting::partial ? "; try --method qr"
                                                   : "; try --pivoting partial";
}

// The comparisons are written so that NaN draws the warning.
template <Scalar T>
void check(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& x, Report& report) {
  if (!(*report.rcond >= epsilon<T>)) {
    warn(report, fmt::format("the matrix is singular to working precision (reciprocal condition "
                             "{:.1e}), so the solution may have no correct digit",
                             *report.rcond));
  }
  const Accuracy accuracy = measure_accuracy(a, b, x);
  report.backward_error = accuracy.backward_error;
  report.residual_norm = accuracy.residual_norm;
  if (!(accuracy.backward_error <= error_from_rounding(a))) {
    warn(report, fmt::format("the backward error of {:.1e} is more than rounding explains{}",
                             accuracy.backward_error, remedy(report)));
  }
}

}  // namespace

template <Scalar T>
Report solve(const Context& context, const SolveRequest& request, Shape shape_of_x) {
  Report report;
  const Stopwatch reading;
  const Matrix<T> a = read_matrix<T>(context, request.a);
  const Matrix<T> b = right_hand_sides(request, a);
  report.seconds.read = reading.seconds();
  report.m = a.rows();
  report.n = a.cols();
  report.nrhs = b.cols();
  report.method = first_method(request, a);

  const Matrix<T> x(context, a.cols(), b.cols());
  Original<T> original(request.a, a, request.check);
  factor_and_solve(request, a, original, b, x, report);
  if (report.failure) return report;
  if (request.check) check(original.get(), b, x, report);

  if (!request.output.empty()) {
    const Stopwatch writing;
    write_matrix(request.output, x, shape_of_x);
    report.seconds.write = writing.seconds();
  }
  return report;
}

template Report solve<float>(const Context&, const SolveRequest&, Shape);
template Report solve<double>(const Context&, const SolveRequest&, Shape);
template Report solve<std::complex<float>>(const Context&, const SolveRequest&, Shape);
template Report solve<std::complex<double>>(const Context&, const SolveRequest&, Shape);

}  // namespace rubato::app
