// Runs Rubato for the benchmark. The whole public call is timed, including workspace allocation.
#pragma once

#include <optional>
#include <utility>

#include "bench/harness/implementation.hpp"
#include "bench/harness/matrices.hpp"
#include "bench/harness/result.hpp"
#include "bench/harness/workspace_meter.hpp"

namespace rubato::bench {

template <Scalar T>
class RubatoImplementation : public Implementation<T> {
 public:
  explicit RubatoImplementation(FactorOptions options = {}, bool takes_lu_for_ldl = false)
      : options_(std::move(options)), takes_lu_for_ldl_(takes_lu_for_ldl) {}

  /// These accessors describe the latest call.
  const std::optional<Plan>& plan() const { return plan_; }
  const std::optional<WorkspaceUse>& workspace() const { return workspace_; }
  std::optional<double> emulated_share() const { return emulated_share_; }
  const std::optional<Refinement>& refinement() const { return refinement_; }
  const std::optional<decltype(Spectrum::seconds)>& stages() const { return stages_; }
  /// Returns the power report of every factorization but the first, which is the warm-up.
  std::vector<PowerReport> power() const {
    return {power_.begin() + (power_.empty() ? 0 : 1), power_.end()};
  }

  Cholesky<T> cholesky(const Matrix<T>& a, Uplo uplo, Stopwatch& watch) override {
    return timed(a, watch, [&] { return rubato::cholesky(a, uplo, options_); });
  }

  LU<T> lu(const Matrix<T>& a, Stopwatch& watch) override {
    return timed(a, watch, [&] { return rubato::lu(a, options_); });
  }

  QR<T> qr(const Matrix<T>& a, Stopwatch& watch) override {
    return timed(a, watch, [&] { return rubato::qr(a, options_); });
  }

  PivotedQR<T> qrcp(const Matrix<T>& a, Stopwatch& watch) override {
    return timed(a, watch, [&] { return rubato::qrcp(a, {.complete = true}, options_); });
  }

  void ldl(const Matrix<T>& a, Uplo uplo, const Matrix<T>& b, Stopwatch& watch) override {
    if (takes_lu_for_ldl_) return Implementation<T>::ldl(a, uplo, b, watch);
    timed(a, watch, [&] { return rubato::ldl(a, uplo, Symmetry::hermitian, options_); }).solve(b);
  }

  void cholesky_solve(const Matrix<T>& a, Uplo uplo, const Matrix<T>& b,
                      Stopwatch& watch) override {
    Stopwatch untimed;
    const Cholesky<T> factors = cholesky(a, uplo, untimed);
    watch.time([&] { factors.solve(b); });
  }

  void lu_solve(const Matrix<T>& a, const Matrix<T>& b, Stopwatch& watch) override {
    Stopwatch untimed;
    const LU<T> factors = lu(a, untimed);
    watch.time([&] { factors.solve(b); });
  }

  void cholesky_inverse(const Matrix<T>& a, Uplo uplo, Stopwatch& watch) override {
    Stopwatch untimed;
    const Cholesky<T> factors = cholesky(a, uplo, untimed);
    watch.time([&] { factors.invert(); });
  }

  Matrix<T> least_squares(const Matrix<T>& a, const Matrix<T>& b, Stopwatch& watch) override {
    Matrix<T> x = zeros_like(a, a.cols(), b.cols());
    timed(a, watch, [&] { return rubato::least_squares(a, b, x, options_); });
    return x;
  }

  /// Solves in mixed precision, unless the options say otherwise.
  void solve(Method method, const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& x,
             Stopwatch& watch) override {
    FactorOptions options = options_;
    options.precision = options.precision.value_or(Precision::mixed);
    if (rubato::plan(method, a, options).precision != options.precision)
      throw OutOfMemory("there is no room for factors in single precision");
    const auto solved = [&](const auto& factors) {
      copy(b, x);
      factors.solve(x);
      refinement_ = factors.refinement();
      return factors;
    };
    if (method == Method::lu) timed(a, watch, [&] { return solved(rubato::lu(a, options)); });
    if (method == Method::cholesky)
      timed(a, watch, [&] { return solved(rubato::cholesky(a, Uplo::lower, options)); });
  }

  std::vector<double> eig(const Matrix<T>& a, Index vectors, Stopwatch& watch) override {
    return timed_eig(a, vectors, watch, [&](const Matrix<T>& z, const EigenOptions& options) {
      return vectors > 0 ? rubato::eig(a, z, options) : eigenvalues(a, options);
    });
  }

  std::vector<double> eig_pair(const Matrix<T>& a, const Matrix<T>& b, Index vectors,
                               Stopwatch& watch) override {
    return timed_eig(a, vectors, watch, [&](const Matrix<T>& z, const EigenOptions& options) {
      const double began = MPI_Wtime();
      const Cholesky<T> factor = rubato::cholesky(b);
      const double seconds = MPI_Wtime() - began;
      Spectrum spectrum = rubato::eig(a, factor, z, options);
      spectrum.seconds.emplace(spectrum.seconds.begin(), "cholesky", seconds);
      return spectrum;
    });
  }

  std::vector<double> svd(const Matrix<T>& a, const Matrix<T>& u, const Matrix<T>& v,
                          Stopwatch& watch) override {
    std::vector<double> values;
    watch.time([&] { values = rubato::svd(a, u, v); });
    return values;
  }

  void gemm(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c, Stopwatch& watch) override {
    watch.time([&] { rubato::gemm(Op::none, Op::none, T(1), a, b, T(0), c); });
  }

  void hemm(const Matrix<T>& a, Uplo uplo, const Matrix<T>& b, const Matrix<T>& c,
            Stopwatch& watch) override {
    watch.time([&] { rubato::hemm(Side::left, uplo, 1, a, b, 0, c); });
  }

  void herk(const Matrix<T>& b, Uplo uplo, const Matrix<T>& c, Stopwatch& watch) override {
    watch.time([&] { rubato::herk(uplo, Op::none, 1, b, 0, c); });
  }

  void trmm(const Matrix<T>& a, Uplo uplo, const Matrix<T>& b, Stopwatch& watch) override {
    watch.time([&] { rubato::trmm(Side::left, uplo, Op::none, Diag::non_unit, 1, a, b); });
  }

  void trsm(const Matrix<T>& a, Uplo uplo, const Matrix<T>& b, Stopwatch& watch) override {
    watch.time([&] { rubato::trsm(Side::left, uplo, Op::none, Diag::non_unit, 1, a, b); });
  }

 private:
  template <class Solve>
  std::vector<double> timed_eig(const Matrix<T>& a, Index vectors, Stopwatch& watch, Solve solve) {
    const EigenOptions options{
        .uplo = Uplo::lower, .count = vectors > 0 ? vectors : a.rows(), .band = options_.block};
    const WorkspaceMeter meter(a.context());
    watch.start();
    const Spectrum spectrum = solve(a.submatrix(0, 0, a.rows(), vectors), options);
    watch.stop();
    note_workspace(a, meter);
    plan_ = spectrum.plan;
    plan_->block = spectrum.band;
    stages_ = spectrum.seconds;
    return spectrum.values;
  }

  template <class Factor>
  auto timed(const Matrix<T>& a, Stopwatch& watch, Factor factor) {
    const WorkspaceMeter meter(a.context());
    watch.start();
    auto factors = factor();
    watch.stop();
    plan_ = factors.plan();
    emulated_share_ = factors.emulated_share();
    if (const auto& power = factors.power()) power_.push_back(*power);
    note_workspace(a, meter);
    return factors;
  }

  void note_workspace(const Matrix<T>& a, const WorkspaceMeter& meter) {
    const Index bytes = meter.peak_bytes();
    workspace_ = {bytes, double(bytes) / (double(a.rows()) * double(a.cols()) * sizeof(T))};
  }

  FactorOptions options_;
  bool takes_lu_for_ldl_;
  std::optional<Plan> plan_;
  std::optional<WorkspaceUse> workspace_;
  std::optional<double> emulated_share_;
  std::optional<Refinement> refinement_;
  std::optional<decltype(Spectrum::seconds)> stages_;
  std::vector<PowerReport> power_;
};

}  // namespace rubato::bench
