#include "dist/eigen/eigensolver.hpp"

#include <chrono>

#include "dist/blas/elementwise.hpp"
#include "dist/blas/symmetry.hpp"
#include "dist/blas/triangular.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/context/budget.hpp"
#include "dist/eigen/eigen_monitor.hpp"
#include "dist/eigen/preparation.hpp"
#include "dist/redistribute/redistribute.hpp"

namespace rubato::dist {

namespace {

/// A small problem goes to one rank, unless the user has asked for a band or for all ranks.
const Grid& grid_for(Runtime& runtime, const Eigenproblem& problem) {
  const Index n = problem.a.rows.size;
  const bool is_small = n <= runtime.tuning().eigen.one_rank_order && !problem.options.band &&
                        runtime.options().working_ranks != WorkingRanks::all;
  return is_small ? runtime.first_working_rank() : runtime.working_grid(n, n);
}

class Eigensolver {
 public:
  Eigensolver(Runtime& runtime, const Eigenproblem& problem)
      : runtime_(runtime),
        problem_(problem),
        n_(problem.a.rows.size),
        type_(problem.a.type()),
        wanted_(problem.wanted),
        grid_(grid_for(runtime, problem)),
        sizes_(runtime.tuning(), type_, n_, grid_.shape, problem.options.band,
               runtime.options().block),
        executor_(runtime.executor(grid_, runtime.has_gpu())),
        workspace_(executor_.workspace()) {
    const bool on_device = runtime.has_gpu() && runtime.options().panel != PanelPlacement::host;
    // A pipeline of P ranks is about as fast as P / 2 threads of one rank.
    sizes_.pipelines_chase =
        !runtime.has_gpu() &&
        std::ssize(grid_.ranks) >= 2 * runtime.comm().max(runtime.resources().threads);
    spectrum_.band = sizes_.diamonds.band;
    spectrum_.plan = {.grid = grid_.shape,
                      .block = sizes_.block,
                      .backend = runtime.has_gpu() ? Backend::cuda : Backend::cpu,
                      .transport = executor_.transport(),
                      .panel = on_device ? PanelPlacement::device : PanelPlacement::host,
                      .copied = true,
                      .memory = runtime.backend_memory()};
    check_memory();
  }

  const Plan& plan() const { return spectrum_.plan; }

  Eigensolution run(const View& result) {
    lap_start_ = std::chrono::steady_clock::now();
    agree_on(runtime_.comm(),
             [&] { stages_.emplace(executor_, workspace_, type_, sizes_, plan(), has_vectors()); });
    const int exponent = load();
    const Shift shift = shift_diagonal(runtime_, stages_->a());
    lap("prepare");
    if (executor_.is_member()) {
      monitor_.emplace(
          executor_.scheduler(), problem_.options.observers,
          SweepInfo{Method::qr, n_, n_, sizes_.block},
          has_vectors() ? static_cast<double>(wanted_.size()) / static_cast<double>(n_) : 0);
    }
    for (const EigenStage stage : value_stages) run(stage);
    std::vector<double> values = take_values(shift, exponent);
    if (has_vectors()) {
      agree_on(runtime_.comm(), [&] { stages_->choose_vectors(workspace_, wanted_); });
      for (const EigenStage stage : vector_stages) run(stage);
    }
    if (monitor_) monitor_->finish();
    executor_.synchronize();
    if (has_vectors()) {
      // Z = inv(L^H) Z, for B = L L^H.
      if (problem_.b != nullptr) divide_by_b(Op::adjoint, stages_->z());
      redistribute(runtime_, stages_->z(), result.columns(stages_->z().all_cols()));
      lap("finish");
    }
    return {spectrum_, values};
  }

 private:
  bool has_vectors() const { return problem_.with_vectors && wanted_.size() > 0; }

  void lap(const char* stage) {
    const auto began = std::exchange(lap_start_, std::chrono::steady_clock::now());
    const std::chrono::duration<double> seconds = lap_start_ - began;
    spectrum_.seconds.emplace_back(stage, runtime_.comm().largest(seconds.count()));
  }

  /// The plan counts native arithmetic, and a stage emulates only if it finds the memory for that.
  void run(EigenStage stage) {
    Workspace scratch = executor_.workspace();
    const auto prepare = [&](Arithmetic arithmetic) {
      scratch.clear();
      return agree_on(runtime_.comm(),
                      [&] { return stages_->prepare(stage, scratch, arithmetic); });
    };
    EigenStages::Work work;
    try {
      work = prepare(runtime_.arithmetic());
    } catch (const OutOfMemory&) {
      work = prepare(Arithmetic::native);
    }
    if (monitor_) work([&](double share) { monitor_->report(stage, share); });
    executor_.synchronize();
    if (monitor_) monitor_->report(stage, 1);
    lap(name_of(stage));
  }

  /// Throws OutOfMemory unless the problem fits.
  void check_memory() {
    Need need{.host = static_cast<double>(runtime_.pending_host_bytes(false) +
                                          3 * runtime_.tuning().transfer_bytes)};
    // The count below takes time in proportion to the size, so refuse an absurd size first.
    Budget budget(runtime_);
    const View a = sizes_.layout_of_a(grid_, type_, plan().memory);
    Need least = need;
    least.of(plan().memory) += local::bytes_of(type_, a.local.rows, a.local.cols);
    if (budget.assess(least).is_beyond_machine) budget.refuse(least);

    const Index widest =
        std::max(sizes_.block, problem_.b != nullptr ? problem_.b->view().cols.block : 0);
    const local::MemoryTracker tracker = agree_on(runtime_.comm(), [&] {
      return count_memory(executor_, type_, sizes_, plan(), has_vectors() ? wanted_.size() : 0,
                          widest);
    });
    need.host += static_cast<double>(tracker.host.peak);
    need.device += static_cast<double>(tracker.device.peak);
    if (need.device > 0) need.device += runtime_.gpu().margin_for(need.device);
    const Assessment assessment = budget.assess(need);
    if (!assessment.fits()) budget.refuse(need);
    spectrum_.plan.needs = assessment.footprint();
  }

  /// Copies in A, or inv(L) A inv(L^H) for B = L L^H, scaled so that its largest entry
  /// is near 1. Returns the exponent e for which the true eigenvalues are 2^e times those of the
  /// copy.
  int load() {
    const View& a = stages_->a();
    redistribute(runtime_, problem_.a, a);
    const std::optional<Uplo> uplo = problem_.options.uplo;
    if (uplo) mirror(runtime_, a, *uplo);
    const std::optional<double> factor = normalize(runtime_, a);
    require(factor.has_value(), "the matrix holds NaN or infinity");
    int exponent = -std::ilogb(factor.value());
    if (const auto gap = uplo ? std::nullopt : find_asymmetry(runtime_, a, 64 * epsilon_of(type_)))
      refuse_asymmetry({gap->row, gap->col, std::ldexp(gap->gap, exponent)}, type_, "the matrix");
    if (problem_.inspect) problem_.inspect(a, exponent);
    if (!uplo) mirror(runtime_, a, Uplo::lower);
    if (problem_.b == nullptr) return exponent;

    for (const View& side : {a, a.adjoint()}) {
      divide_by_b(Op::none, side);
      const std::optional<double> again = normalize(runtime_, a);
      if (!again) throw NumericalError("the eigenvalues overflow: B is too near to singular");
      exponent -= std::ilogb(*again);
    }
    mirror(runtime_, a, Uplo::lower);
    return exponent;
  }

  /// Returns all of the values, and enters those that are wanted in the spectrum.
  std::vector<double> take_values(Shift shift, int exponent) {
    std::vector<double> values = stages_->values();
    runtime_.comm().broadcast(std::span(values), grid_.ranks.front());
    for (double& value : values) value = std::ldexp(value / shift.factor + shift.mean, exponent);
    if (problem_.select) wanted_ = problem_.select(values);
    spectrum_.first = wanted_.begin;
    spectrum_.values.assign(values.begin() + wanted_.begin, values.begin() + wanted_.end);
    for (const double value : spectrum_.values) {
      if (!(std::abs(value) <= largest_number(type_)))
        throw NumericalError("the eigenvalues overflow; scale the matrix down");
    }
    return values;
  }

  /// X = inv(op(L)) X, for B = L L^H.
  void divide_by_b(Op op, const View& x) {
    solve_triangular(runtime_, 1, problem_.b->cholesky_l().with(op), x);
  }

  Runtime& runtime_;
  const Eigenproblem& problem_;
  Index n_;
  Type type_;
  Range wanted_;
  const Grid& grid_;
  EigenSizes sizes_;
  GridExecutor& executor_;
  Workspace workspace_;
  std::optional<EigenStages> stages_;
  std::optional<EigenMonitor> monitor_;  ///< Only the ranks of the grid have one.
  Spectrum spectrum_;
  std::chrono::steady_clock::time_point lap_start_;
};

}  // namespace

Plan plan_eigenproblem(Runtime& runtime, const Eigenproblem& problem) {
  return problem.a.rows.size == 0 ? Plan{} : Eigensolver(runtime, problem).plan();
}

Eigensolution solve_eigenproblem(Runtime& runtime, const Eigenproblem& problem, const View& z) {
  return problem.a.rows.size == 0 ? Eigensolution{} : Eigensolver(runtime, problem).run(z);
}

}  // namespace rubato::dist
