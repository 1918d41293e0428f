#include "solver.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "common/accuracy.hpp"
#include "common/program.hpp"
#include "common/scalar_type.hpp"
#include "factoring.hpp"
#include "rubato/internal/rounding.hpp"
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
Matrix<T> read_b(const Context& context, const Job& job) {
  Matrix<T> b(context, job.b.rows, job.b.cols);
  read_matrix(job.request.b, b);
  return b;
}

template <Scalar T>
Matrix<T> right_hand_sides(const Job& job, const Matrix<T>& a) {
  const Request& request = job.request;
  if (!request.b.empty()) return read_b<T>(a.context(), job);
  const Matrix<T> ones(a.context(), a.cols(), 1);
  ones.fill([](Index, Index) { return T(1); });
  Matrix<T> b(a.context(), a.rows(), 1);
  gemm(Op::none, Op::none, T(1), a, ones, T(0), b);
  if (!is_finite(b)) throw InvalidArgument(request.a + ": its product with ones overflows; give B");
  return b;
}

std::string describe_breakdown(const Report& report) {
  if (report.method == Method::cholesky) {
    return fmt::format("is not positive definite: pivot {} is not positive",
                       report.info.value_or(0));
  }
  if (report.plan.pivoting == Pivoting::none) {
    return fmt::format("is singular or needs pivoting: pivot {} is zero", report.info.value_or(0));
  }
  if (report.method == Method::lu)
    return fmt::format("is singular: pivot {} is zero; try --method qrcp", report.info.value_or(0));
  return fmt::format("is not of full rank: {} {} depends on those before it; try --method qrcp",
                     report.m < report.n ? "row" : "column", report.info.value_or(0));
}

// Rounding errors add up like a random walk, and 30 is the margin that LAPACK's tests allow.
template <Scalar T>
double error_from_rounding(const Matrix<T>& a, bool is_fit) {
  const double size = static_cast<double>(std::max(a.rows(), a.cols()));
  const double bound = 30 * std::sqrt(size) * epsilon<T>;
  if (!is_fit) return bound;
  // A^H r sums down A's long columns, but is measured against the sums along its short rows.
  return bound * std::max(1.0, norm(Norm::one, a) / norm(Norm::infinity, a));
}

const char* remedy(const Report& report) {
  if (report.method != Method::lu) return "";
  return report.plan.pivoting == Pivoting::partial ? "; try --method qr"
                                                   : "; try --pivoting partial";
}

/// One run. After a stage that names a failure in the report, the rest are left out.
template <Scalar T>
class Solver {
 public:
  Solver(const Context& context, const Job& job, const Room& room, const FactorOptions& options,
         Report& report)
      : job_(job),
        request_(job.request),
        room_(room),
        options_(options),
        report_(report),
        a_(context, room.forecast.layout, room.forecast.memory) {}

  void run() {
    if (request_.goal == Goal::factors) return write_factors();
    if (!request_.factors.empty()) return solve_with_saved_factors();
    solve_and_check();
  }

 private:
  void solve_and_check() {
    read_matrix(request_.a, a_);
    const Matrix<T> b = right_hand_sides(job_, a_);
    report_.seconds.read = reading_.seconds();
    const Matrix<T> x(a_.context(), a_.cols(), b.cols());
    const Original<T> original(request_.a, a_, room_.has_spare_for_copy);
    bool is_intact = factor_and_solve(request_, original, b, x);
    if (!request_.method && report_.method == Method::cholesky && report_.info != 0) {
      // Only a late fall-back has shown that A is not positive definite.
      Request by_lu = request_;
      by_lu.method = Method::lu;
      report_.failure.reset();
      original.restore();
      is_intact = factor_and_solve(by_lu, original, b, x);
    }
    if (report_.failure) return;
    if (request_.check) check(is_intact ? a_ : original.get(), b, x);
    write([&] { write_matrix(request_.output, x, job_.b.shape); });
  }

  /// Says whether A is as it was. The factors' memory is free again afterwards.
  bool factor_and_solve(const Request& request, const Original<T>& original, const Matrix<T>& b,
                        const Matrix<T>& x) {
    const auto factors = factor(request, a_, original, options_, report_);
    solve(factors, b, x);
    return is_low(factors);
  }

  static bool is_low(const AnyFactorization<T>& factors) {
    return factors->plan().precision == Precision::mixed;
  }

  void write_factors() {
    read_matrix(request_.a, a_);
    report_.seconds.read = reading_.seconds();
    const auto factors =
        factor(request_, a_, Original<T>(request_.a, a_, false), options_, report_);
    if (are_usable(factors)) examine(factors);
    write([&] { factors.save(request_.output); });
  }

  void solve_with_saved_factors() {
    const Matrix<T> b = read_b<T>(a_.context(), job_);
    const Matrix<T> x(a_.context(), a_.cols(), b.cols());
    const AnyFactorization<T> factors(report_.method, request_.factors, a_);
    report_.seconds.read = reading_.seconds();
    solve(factors, b, x);
    write([&] { write_matrix(request_.output, x, job_.b.shape); });
  }

  void fail(const std::string& cause) {
    report_.failure = request_.a + request_.factors + ": " + cause;
  }

  /// In mixed precision, any use of the factors may have replaced them.
  bool are_usable(const AnyFactorization<T>& factors) {
    report_.plan = factors->plan();
    report_.info = factors->info();
    report_.refinement = factors->refinement();
    if (report_.refinement && report_.refinement->fell_back) report_.gflops.reset();
    if (!factors->ok()) fail("the matrix " + describe_breakdown(report_));
    return factors->ok();
  }

  void solve(const AnyFactorization<T>& factors, const Matrix<T>& b, const Matrix<T>& x) {
    if (!are_usable(factors)) return;
    const Stopwatch stopwatch;
    try {
      factors.solve(b, x);
    } catch (const NumericalError&) {
      if (factors->ok()) throw;
    }
    if (!are_usable(factors)) return;
    report_.seconds.solve = stopwatch.seconds();
    if (!is_finite(x)) fail("the solution overflows; the matrix is singular or badly scaled");
    examine(factors);
  }

  // Out of core, what follows the factorization takes long enough for a job to run out of time.
  void heed_signals(const AnyFactorization<T>& factors) const {
    if (options_.checkpoint != nullptr) options_.checkpoint->stop_if_asked(*factors);
  }

  // The comparisons here and in `check` are written so that NaN draws the warning.
  void examine(const AnyFactorization<T>& factors) {
    heed_signals(factors);
    if (request_.check && factors->can_estimate_rcond()) report_.rcond = factors->rcond();
    heed_signals(factors);
    if (!are_usable(factors)) return;
    if (report_.m == report_.n && !is_cut() && !is_low(factors))
      report_.log_abs_det = factors->log_abs_det();
    if (report_.failure) return;
    const double log_abs_det = report_.log_abs_det.value_or(0);
    if (!(log_abs_det < HUGE_VAL) || (!is_cut() && !std::isfinite(log_abs_det)))
      return fail("the factors overflow; scale the matrix down");
    if (is_cut()) {
      const std::string reason =
          is_at_max_rank() ? "as --max-rank asks"
                           : fmt::format("at tolerance {:.1e}", report_.rank_tolerance.value_or(0));
      warn(report_, fmt::format("the matrix is taken to have rank {} of {}, {}; X is the solution "
                                "of least norm for that",
                                report_.rank.value_or(0), std::min(report_.m, report_.n), reason));
    }
    if (report_.rcond) judge_condition(*report_.rcond);
  }

  bool is_cut() const { return report_.rank && *report_.rank < std::min(report_.m, report_.n); }
  bool is_at_max_rank() const { return is_cut() && report_.rank == request_.max_rank; }

  void judge_condition(double rcond) {
    // Where columns are dependent, R has rounding errors in place of zeros.
    const bool is_of_r = report_.method == Method::qr || report_.method == Method::qrcp;
    if (rcond >= (is_of_r ? rounding_in_r(report_.m, report_.n, epsilon<T>) : epsilon<T>)) return;
    const bool is_near = rcond >= epsilon<T>;
    warn(report_,
         fmt::format(
             "the matrix is {}singular to working precision (reciprocal condition "
             "{:.1e}), so the solution may have {}; if columns are dependent, try {}",
             is_near ? "nearly " : "", rcond, is_near ? "few correct digits" : "no correct digit",
             report_.method == Method::qrcp ? "a larger --rank-tolerance" : "--method qrcp"));
  }

  void check(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& x) {
    const bool is_fit = a.rows() > report_.rank.value_or(a.cols());
    const Accuracy accuracy = measure_accuracy(a, b, x, is_fit);
    report_.backward_error = accuracy.backward_error;
    report_.residual_norm = accuracy.residual_norm;
    // What was cut off on request is an error that the user expects.
    const double tolerance = is_at_max_rank() ? 1 : report_.rank_tolerance.value_or(0);
    const double cut_off = is_cut() ? tolerance * static_cast<double>(a.cols()) : 0;
    if (!(accuracy.backward_error <= error_from_rounding(a, is_fit) + cut_off)) {
      warn(report_, fmt::format("the backward error of {:.1e} is more than rounding explains{}",
                                accuracy.backward_error, remedy(report_)));
    }
  }

  template <class Write>
  void write(Write write_output) {
    if (report_.failure || request_.output.empty()) return;
    const Stopwatch writing;
    write_output();
    report_.seconds.write = writing.seconds();
  }

  const Job& job_;
  const Request& request_;
  const Room& room_;
  const FactorOptions& options_;
  Report& report_;
  Stopwatch reading_;
  Matrix<T> a_;
};

}  // namespace

void carry_out(const Context& context, const Job& job, const Room& room,
               const FactorOptions& options, Report& report) {
  with_scalar_type(job.type,
                   [&]<Scalar T>() { Solver<T>(context, job, room, options, report).run(); });
}

}  // namespace rubato::app
