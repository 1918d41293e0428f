#include "solver.hpp"

#include <fmt/core.h>

#include <cmath>
#include <iostream>

#include "common/program.hpp"
#include "common/scalar_type.hpp"
#include "internal/outputs.hpp"
#include "local/method.hpp"
#include "narrowing.hpp"
#include "progress.hpp"
#include "rubato/rubato.hpp"
#include "stopwatch.hpp"

namespace rubato::app {

namespace {

// CUDA loads each kernel on its first use. Factoring a small matrix first keeps that out of the
// measured time.
template <Scalar T>
void load_kernels(const Context& context, Method method, Index order) {
  const std::string name = fmt::format(
      "gen:{}:{}", traits_of(method).is_hermitian ? "spd" : "random", std::min<Index>(order, 2048));
  try {
    const Matrix<T> a = read_matrix<T>(context, name);
    const FactorOptions options{.power = PowerMode::off};
    if (method == Method::cholesky) cholesky(a, Uplo::lower, options);
    if (method == Method::ldl) ldl(a, Uplo::lower, Symmetry::hermitian, options);
    if (method == Method::lu) lu(a, options);
    if (method == Method::qr) qr(a, options);
    if (method == Method::qrcp) qrcp(a, {}, options);
  } catch (const OutOfMemory&) {
    return;  // Under a tight memory cap, the measured time includes the loading.
  }
}

std::vector<std::optional<TimeSpent>> gather(const std::optional<TimeSpent>& mine) {
  static_assert(std::is_trivially_copyable_v<std::optional<TimeSpent>>);
  std::vector<std::optional<TimeSpent>> all(world_size());
  MPI_Allgather(&mine, sizeof mine, MPI_BYTE, all.data(), sizeof mine, MPI_BYTE, MPI_COMM_WORLD);
  return all;
}

template <Scalar T>
class Solver {
 public:
  Solver(const Context& context, const Job& job, const Forecast& forecast,
         const FactorOptions& options, Report& report)
      : context_(context),
        job_(job),
        request_(job.request),
        forecast_(forecast),
        factor_options_(options),
        report_(report) {}

  void run() {
    if (request_.goal == Goal::factors) {
      const Matrix<T> a = read_a();
      report_.read_seconds = reading_.seconds();
      run_and_report([&] { return factor_to_file(a, request_.output, options_for(a)); });
      report_.write_seconds = report_.seconds.file;
      return;
    }
    const Matrix<T> x(context_, job_.a.cols, job_.b.cols);
    if (request_.factors.empty()) {
      const Matrix<T> a = read_a();
      const Matrix<T> b = request_.b.empty() ? times_ones(a) : read_b();
      report_.read_seconds = reading_.seconds();
      run_and_report([&] { return solve(a, b, x, options_for(a)); });
    } else {
      const Matrix<T> b = read_b();
      const double seconds = reading_.seconds();
      run_and_report([&] { return solve_from_file(request_.factors, b, x, request_.check); });
      report_.read_seconds = seconds + report_.seconds.file.value_or(0);
    }
    if (report_.failure || request_.output.empty()) return;
    const Stopwatch writing;
    write_matrix(request_.output, x, job_.b.shape);
    report_.write_seconds = writing.seconds();
  }

 private:
  Matrix<T> read_a() const {
    Matrix<T> a(context_, forecast_.layout, forecast_.memory);
    read_input(job_.input_a, a);
    return a;
  }

  Matrix<T> read_b() const {
    Matrix<T> b(context_, job_.b.rows, job_.b.cols);
    read_right_hand_sides(job_, b);
    return b;
  }

  /// Returns the default right-hand side b = A e, where e is a vector of ones.
  Matrix<T> times_ones(const Matrix<T>& a) const {
    const Matrix<T> ones(context_, a.cols(), 1);
    ones.fill([](Index, Index) { return T(1); });
    Matrix<T> b(context_, a.rows(), 1);
    gemm(Op::none, Op::none, T(1), a, ones, T(0), b);
    if (!std::isfinite(norm(Norm::max, b)))
      throw InvalidArgument(request_.a + ": its product with ones overflows; give B");
    return b;
  }

  SolveOptions options_for(const Matrix<T>& a) {
    SolveOptions options{.method = request_.method,
                         .check = request_.check,
                         .rank = {.max_rank = request_.max_rank},
                         .factor = factor_options_,
                         .meter_energy = true,
                         .restore = [this, a] { read_input(job_.input_a, a); },
                         .before_factoring = [this](Method method) { prepare_for(method); }};
    options.factor.observers.push_back(&account_);
    if (is_root()) options.factor.observers.push_back(&progress_);
    return options;
  }

  void prepare_for(Method method) const {
    const auto [min_extent, max_extent] = std::minmax(job_.a.rows, job_.a.cols);
    // Only now is the method known, and the file of LU or QR is twice the size of Cholesky's.
    if (request_.goal == Goal::factors)
      check_factors_space(MPI_COMM_WORLD, request_.output,
                          {method, job_.type, max_extent, min_extent});
    if (context_.backend() == Backend::cuda) load_kernels<T>(context_, method, min_extent);
  }

  /// Calls the solver, and stores its report whether or not it finds a solution.
  void run_and_report(const std::function<SolveReport()>& call) {
    SolveReport& found = report_;
    try {
      found = call();
    } catch (const NoSolution& error) {
      found = error.report();
      report_.failure = (request_.factors.empty() ? request_.a : request_.factors) + ": " +
                        with_flags(error.what());
    }
    for (std::string& warning : found.warnings) warning = with_flags(warning);
    report_.has_run = true;
    if (request_.factors.empty()) report_.time_spent = gather(account_.spent());
  }

  const Context& context_;
  const Job& job_;
  const Request& request_;
  const Forecast& forecast_;
  const FactorOptions& factor_options_;
  Report& report_;
  Stopwatch reading_;
  TimeAccount account_;
  Progress progress_{std::cerr};
};

}  // namespace

void run_job(const Context& context, const Job& job, const Forecast& forecast,
             const FactorOptions& options, Report& report) {
  with_scalar_type(job.type,
                   [&]<Scalar T>() { Solver<T>(context, job, forecast, options, report).run(); });
}

}  // namespace rubato::app
