#include "dist/eigen/eigensolver.hpp"

#include <chrono>

#include "dist/blas/elementwise.hpp"
#include "dist/blas/symmetry.hpp"
#include "dist/blas/triangular.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/context/budget.hpp"
#include "dist/eigen/band_reduction.hpp"
#include "dist/eigen/bulge_reflectors.hpp"
#include "dist/eigen/preparation.hpp"
#include "dist/eigen/tridiagonal_vectors.hpp"
#include "dist/methods/apply_q.hpp"
#include "dist/redistribute/redistribute.hpp"

namespace rubato::dist {

namespace {

local::Diamonds diamonds_for(const Runtime& runtime, const Eigenproblem& problem) {
  const local::EigenTuning& tuning = runtime.tuning().eigen;
  const Index widest = runtime.has_gpu()
                           ? local::ChaseBulges::widest_band(size_of(problem.a.type()))
                           : problem.a.rows.size;
  const Index band = std::min(problem.options.band.value_or(tuning.band), widest);
  Index width = std::min(tuning.diamond_width, band);
  while (band % width != 0) --width;
  return {problem.a.rows.size, band, width};
}

/// The working ranks form a 1 x p grid, so that the reflectors of both stages act on whole columns.
class Eigensolver {
 public:
  Eigensolver(Runtime& runtime, const Eigenproblem& problem)
      : runtime_(runtime),
        problem_(problem),
        n_(problem.a.rows.size),
        type_(problem.a.type()),
        diamonds_(diamonds_for(runtime, problem)),
        leaf_order_(std::clamp<Index>(diamonds_.band, 2, 64)),
        grid_(runtime.working_row()),
        executor_(runtime.executor(grid_, runtime.has_gpu())),
        workspace_(executor_.workspace()) {
    const Index block = std::min(runtime.block_for(grid_.shape, n_, n_, Purpose{Method::qr}), n_);
    const bool on_device = runtime.has_gpu() && runtime.options().panel != PanelPlacement::host;
    spectrum_.band = diamonds_.band;
    spectrum_.plan = {.grid = grid_.shape,
                      .block = local::ceil_div(block, diamonds_.band) * diamonds_.band,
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
    const int exponent = load();
    const Shift shift = shift_diagonal(runtime_, a_.view);
    lap("prepare");
    // A = Q1 A_band Q1^H
    reduce_to_band();
    lap("band");
    // A_band = Q2 T Q2^H
    Tridiagonal t = chase_bulges();
    lap("bulges");
    const MergeTree tree = solve_tridiagonal(runtime_, std::move(t), type_, leaf_order_);
    std::vector<double> values = take_values(tree, shift, exponent);
    lap("values");
    if (!has_vectors()) return {spectrum_, values};

    // Z = inv(L^H) Q1 Q2 V, where T = V diag(lambda) V^T.
    const Working z = vectors_of(tree);
    lap("merges");
    apply_bulge_q(z.view);
    lap("bulge_q");
    if (n_ > diamonds_.band) reflect(runtime_, first_q_, false, below_band(z.view));
    if (problem_.b != nullptr) divide_by_b(Op::adjoint, z.view);
    redistribute(runtime_, z.view, result);
    lap("band_q");
    return {spectrum_, values};
  }

 private:
  bool has_vectors() const { return problem_.with_vectors && problem_.wanted.size() > 0; }

  void lap(const char* stage) {
    const auto began = std::exchange(lap_start_, std::chrono::steady_clock::now());
    const std::chrono::duration<double> seconds = lap_start_ - began;
    spectrum_.seconds.emplace_back(stage, runtime_.comm().largest(seconds.count()));
  }

  View by_columns(Type type, Index cols) const {
    return shape_on(grid_, type, n_, cols, spectrum_.plan.block, runtime_.backend_memory());
  }

  View by_rows() const {
    View q = by_columns(real_type(type_), n_).t();
    q.local = q.local.shaped(q.local.rows, q.local.cols);
    return q;
  }

  View vectors(Type type) const { return by_columns(type, problem_.wanted.size()); }

  View below_band(const View& z) const {
    View below = z.sub(z.rows_from(diamonds_.band), z.all_cols());
    below.rows = first_q_.view().rows;
    return below;
  }

  static double bytes_in(const View& a, Index spare_rows = 0) {
    return local::bytes_of(a.type(), aligned_rows(a.local.rows + spare_rows), a.local.cols);
  }

  /// Throws OutOfMemory unless the problem fits. The large matrices are A's copy, the bulges'
  /// reflectors, and at most two more at a time.
  void check_memory() {
    const View a = by_columns(type_, n_);
    const View z = vectors(type_);
    double matrices = bytes_in(a, diamonds_.band);
    if (has_vectors()) {
      const double real =
          local::bytes_of(real_type(type_), aligned_rows(n_), aligned_rows(a.local.cols));
      matrices += real + std::max(real, has_imaginary_part(type_) ? bytes_in(z) : 0);
    }
    // The first stage's Q and the solves with B's factor need this many panels.
    constexpr Index panels = 8;
    const Index widest =
        std::max(a.cols.block, problem_.b != nullptr ? problem_.b->view().cols.block : 0);
    Need need{.host = merge_tree_bytes(n_, leaf_order_) +
                      static_cast<double>(runtime_.pending_host_bytes(false) +
                                          3 * runtime_.tuning().transfer_bytes)};
    if (grid_.is_member())
      need.of(a.local.memory) +=
          matrices + local::bytes_of(type_, n_, panels * std::min(widest, n_));
    Budget budget(runtime_);
    // The count below takes time in proportion to the size, so refuse an absurd size first.
    if (budget.assess(need).is_beyond_machine) budget.refuse(need);

    local::MemoryTracker tracker;
    agree_on(runtime_.comm(), [&] {
      Workspace workspace = executor_.workspace();
      workspace.only_count(tracker);
      const BulgeReflectors reflectors(executor_, workspace, grid_, type_, diamonds_,
                                       has_vectors());
      const BandReduction reduction(executor_, workspace, a, diamonds_.band, spectrum_.plan);
      if (!has_vectors()) return;
      const VectorBuilder builder(executor_, workspace, by_rows(), leaf_order_);
      const BulgeQ q(executor_, workspace, reflectors, Side::left, z.local);
    });
    need.host += static_cast<double>(tracker.host.peak);
    need.device += static_cast<double>(tracker.device.peak);
    if (need.device > 0) need.device += runtime_.gpu().margin_for(need.device);
    const Assessment assessment = budget.assess(need);
    if (!assessment.fits()) budget.refuse(need);
    spectrum_.plan.needs = assessment.footprint();
  }

  /// Fills `a_` with A, or with inv(L) A inv(L^H) for B = L L^H, scaled so that its largest entry
  /// is near 1. Returns the exponent e for which the true eigenvalues are 2^e times those of `a_`.
  int load() {
    a_ = allocate_aligned(runtime_, by_columns(type_, n_), diamonds_.band);
    const View& a = a_.view;
    if (executor_.is_member()) executor_.panel_lane().fill(a_.copy->block().rows_from(n_), 0);
    executor_.synchronize();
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
  std::vector<double> take_values(const MergeTree& tree, Shift shift, int exponent) {
    std::vector<double> values = tree.values;
    for (double& value : values) value = std::ldexp(value / shift.factor + shift.mean, exponent);
    spectrum_.values.assign(values.begin() + problem_.wanted.begin,
                            values.begin() + problem_.wanted.end);
    const double largest =
        local::with_real(type_, []<class R>(R) -> double { return std::numeric_limits<R>::max(); });
    for (const double value : spectrum_.values) {
      if (!(std::abs(value) <= largest))
        throw NumericalError("the eigenvalues overflow; scale the matrix down");
    }
    return values;
  }

  /// X = inv(op(L)) X, for B = L L^H.
  void divide_by_b(Op op, const View& x) {
    solve_triangular(runtime_, 1, problem_.b->cholesky_l().with(op), x);
  }

  void reduce_to_band() {
    Workspace workspace = executor_.workspace();
    const auto reduction = agree_on(runtime_.comm(), [&] {
      bulges_ = std::make_unique<BulgeReflectors>(executor_, workspace_, grid_, type_, diamonds_,
                                                  has_vectors());
      return std::make_unique<BandReduction>(executor_, workspace, a_.view, diamonds_.band,
                                             spectrum_.plan);
    });
    if (executor_.is_member()) reduction->run(bulges_->band());
    executor_.synchronize();
    first_q_ = reduction->reflectors();
  }

  Tridiagonal chase_bulges() {
    Tridiagonal t;
    const Block entries = agree_on(runtime_.comm(), [&] {
      t = {std::vector<double>(n_), std::vector<double>(n_)};
      return workspace_.on_host(type_, 2, n_);
    });
    if (executor_.is_member()) {
      bulges_->chase();
      executor_.panel_lane().copy(bulges_->band().row_range(0, 2), entries);
    }
    executor_.synchronize();
    for (Index j = 0; j < n_ && executor_.is_member(); ++j) {
      t.diagonal[j] = local::entry(entries, 0, j).real();
      t.off_diagonal[j] = local::entry(entries, 1, j).real();
    }
    for (auto* part : {&t.diagonal, &t.off_diagonal})
      runtime_.comm().broadcast(std::span(*part), grid_.ranks.front());
    return t;
  }

  /// Builds the tridiagonal matrix's vectors distributed by rows, and then redistributes them by
  /// columns into the buffer that the build used as its workspace.
  Working real_vectors_of(const MergeTree& tree) {
    const View rows = by_rows();
    const auto buffer = runtime_.allocate(rows.type(), aligned_rows(rows.local.cols),
                                          aligned_rows(rows.local.rows), rows.local.memory);
    const auto in_buffer = [&](View shape) {
      shape.local = buffer->block()
                        .shaped(aligned_rows(shape.local.rows), shape.local.cols)
                        .row_range(0, shape.local.rows);
      return shape;
    };
    const Working built = allocate_aligned(runtime_, rows);
    Workspace workspace = executor_.workspace();
    VectorBuilder builder = agree_on(
        runtime_.comm(), [&] { return VectorBuilder(executor_, workspace, rows, leaf_order_); });
    if (executor_.is_member()) builder.build(tree, problem_.wanted, in_buffer(rows), built.view);
    executor_.synchronize();
    const View z = in_buffer(vectors(rows.type()));
    redistribute(runtime_, built.view.columns(z.all_cols()), z);
    return {z, buffer};
  }

  Working vectors_of(const MergeTree& tree) {
    Working real = real_vectors_of(tree);
    if (!has_imaginary_part(type_)) return real;
    Working z = allocate_aligned(runtime_, vectors(type_));
    if (executor_.is_member())
      executor_.panel_lane().submit(local::Widen{real.view.local, z.view.local});
    executor_.synchronize();
    return z;
  }

  void apply_bulge_q(const View& z) {
    Workspace workspace = executor_.workspace();
    BulgeQ q = agree_on(runtime_.comm(), [&] {
      return BulgeQ(executor_, workspace, *bulges_, Side::left, z.local);
    });
    if (executor_.is_member()) q.apply(z.local);
    executor_.synchronize();
  }

  Runtime& runtime_;
  const Eigenproblem& problem_;
  Index n_;
  Type type_;
  local::Diamonds diamonds_;
  Index leaf_order_;
  const Grid& grid_;
  GridExecutor& executor_;
  Working a_;
  Workspace workspace_;
  Factors first_q_;
  std::unique_ptr<BulgeReflectors> bulges_;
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
