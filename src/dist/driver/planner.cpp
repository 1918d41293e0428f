#include "dist/driver/planner.hpp"

#include "dist/blas/substitution.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/context/budget.hpp"
#include "dist/driver/candidates.hpp"
#include "dist/driver/factor.hpp"
#include "dist/driver/slab_driver.hpp"
#include "dist/redistribute/redistribute.hpp"
#include "dist/redistribute/working_layouts.hpp"
#include "internal/settings.hpp"

namespace rubato::dist {

namespace {

/// Below this order, the passes of exact column pivoting stay in cache and cost little.
constexpr Index least_order_to_sketch = 512;

/// The call's option comes first, then the context's setting if it suits the method, and then the
/// method's default.
Pivoting pivoting_for(Method method, const View& a, std::optional<Pivoting> asked,
                      std::optional<Pivoting> setting) {
  const auto suits = [&](Pivoting pivoting) {
    return is_of_columns(pivoting) == traits_of(method).pivots_columns();
  };
  if (asked && traits_of(method).has_pivots()) {
    require(suits(*asked), to_string(*asked), " pivoting is not for ", to_string(method));
    return *asked;
  }
  if (setting && suits(*setting)) return *setting;
  if (!traits_of(method).pivots_columns()) return Pivoting::partial;
  const bool is_large = std::min(a.rows.size, a.cols.size) >= least_order_to_sketch;
  return is_large ? Pivoting::randomized : Pivoting::exact;
}

PanelPlacement panel_for(const Runtime& runtime, const FactorOptions& options) {
  return options.panel.value_or(runtime.options().panel.value_or(PanelPlacement::automatic));
}

Purpose purpose_of(const Runtime& runtime, Method method, const FactorOptions& options,
                   bool is_mixed) {
  require(options.block.value_or(1) > 0, "the block size must be positive");
  return {method, runtime.has_gpu() && panel_for(runtime, options) == PanelPlacement::host,
          is_mixed, runtime.arithmetic(options.arithmetic)};
}

enum class InputKind {
  matrix,   ///< The caller's matrix, which already has its memory.
  shape,    ///< A matrix to be created, whose block size and memory the planner chooses.
  copy,     ///< The shape of a working matrix to be allocated, and factored in place.
  low_copy  ///< The shape of such a copy in single precision.
};

class Planner {
 public:
  Planner(Runtime& runtime, const View& a, InputKind input_kind, std::vector<Method> methods,
          const FactorOptions& options, Index other_host_bytes)
      : runtime_(runtime),
        budget_(runtime),
        input_kind_(input_kind),
        methods_(std::move(methods)),
        purpose_(purpose_of(runtime, methods_.front(), options, input_kind == InputKind::low_copy)),
        panel_(panel_for(runtime, options)),
        asked_pivoting_(options.pivoting),
        other_host_bytes_(other_host_bytes) {
    require(runtime.has_gpu() || panel_ != PanelPlacement::device,
            "device panels were asked for, but the back end is cpu");
    candidates_ = candidates(runtime, {a, input_kind == InputKind::shape, options.block, purpose_});
    // A working copy is never copied again, and column pivoting needs all the columns in core.
    if (input_kind == InputKind::copy || input_kind == InputKind::low_copy)
      std::erase_if(candidates_, [](const Candidate& each) { return each.copied; });
    if (std::ranges::any_of(methods_, &MethodTraits::needs_all_columns, traits_of))
      std::erase_if(candidates_, [](const Candidate& each) { return each.cycles > 0; });
  }

  /// Returns the first candidate that fits, with the widest slabs that fit. If none does, the error
  /// reports the needs of the candidate that came nearest.
  std::pair<Candidate, Factors> choose() {
    std::optional<std::pair<Assessment, Need>> nearest;
    for (Candidate candidate : candidates_) {
      const Need need = need_of(candidate);
      Assessment assessment = budget_.assess(need);
      if (assessment.fits()) {
        if (candidate.cycles > 0) widen(candidate, assessment);
        Factors factors = factors_for(candidate, methods_.front());
        factors.plan.needs = assessment.footprint();
        if (assessment.total.scratch > 0) runtime_.check_scratch();
        return {candidate, std::move(factors)};
      }
      if (!nearest || assessment.distance() < nearest->first.distance())
        nearest = {assessment, need};
    }
    budget_.refuse(nearest.value().second);
  }

 private:
  Pivoting pivoting(Method method, const View& a) const {
    return pivoting_for(method, a, asked_pivoting_, runtime_.options().pivoting);
  }

  /// Finds the largest number of cycles that fits, by bisection.
  void widen(Candidate& candidate, Assessment& assessment) {
    for (Index too_many = all_cycles(candidate.working.cols) + 1;
         candidate.cycles + 1 < too_many;) {
      Candidate wider = candidate;
      wider.cycles = (candidate.cycles + too_many) / 2;
      if (const Assessment tried = budget_.assess(need_of(wider)); tried.fits()) {
        candidate = wider;
        assessment = tried;
      } else {
        too_many = wider.cycles;
      }
    }
  }

  Factors factors_for(const Candidate& candidate, Method method) const {
    const View& a = candidate.working;
    // Exact column pivoting has no panel that the host could factor for the GPU.
    const bool has_panels =
        !traits_of(method).pivots_columns() || pivoting(method, a) != Pivoting::exact;
    const bool on_device = runtime_.has_gpu() && (panel_ != PanelPlacement::host || !has_panels);
    Factors factors{.method = method,
                    .working = {a, nullptr},
                    .slabs = candidate.slabs(),
                    .state = SweepState(a.cols.size)};
    factors.plan = {
        .grid = a.grid->shape,
        .block = a.cols.block,
        .backend = runtime_.has_gpu() ? Backend::cuda : Backend::cpu,
        .transport = runtime_.backend_executor(a).transport(),
        .panel = on_device ? PanelPlacement::device : PanelPlacement::host,
        .precision = input_kind_ == InputKind::low_copy ? Precision::mixed : Precision::full,
        .copied = candidate.copied,
        .memory = a.local.memory,
        .out_of_core = candidate.cycles > 0,
        .slabs = std::max<Index>(std::ssize(factors.slabs.over(a.all_cols())), 1)};
    if (traits_of(method).pivots_rows() || traits_of(method).pivots_columns())
      factors.plan.pivoting = pivoting_on(pivoting(method, a), a);
    Purpose purpose = purpose_;
    purpose.method = method;
    factors.sizes = sizes_for(candidate.sizes, a, purpose, runtime_.tuning(), candidate.cycles > 0);
    if (factors.sizes.arithmetic != Arithmetic::native)
      factors.plan.arithmetic = Arithmetic::emulated;
    factors.plan.column_by_column = factors.plan.pivoting == Pivoting::partial &&
                                    a.rows.ranks > 1 && a.rows.size > factors.sizes.gathered_rows;
    return factors;
  }

  /// Returns the bytes that this rank would newly need, in each kind of memory.
  Need need_of(const Candidate& candidate) {
    const View& a = candidate.working;
    Need need{.host = static_cast<double>(other_host_bytes_)};
    if (input_kind_ != InputKind::matrix) add_array(need, candidate.given.local);
    if (candidate.copied) add_array(need, a.local);
    // Counting the workspace takes time in proportion to the matrix's size. Skip it for a huge
    // matrix that could not fit on the machine anyway.
    const bool is_large = local::bytes_of(a.type(), a.rows.size, a.cols.size) > 0x1p36;
    if (is_large && budget_.assess(need).is_beyond_machine) return need;

    const local::MemoryTracker workspace = workspace_of(candidate);
    // Add the vectors (pivots, tau, diagonals and norms), and the staging buffers for files
    // and for redistribution.
    const auto vectors =
        static_cast<double>((std::min(a.rows.size, a.cols.size) + a.local.rows + a.local.cols) *
                            std::max(size_of(a.type()), size_of(Type::d)));
    need.host += static_cast<double>(workspace.host.peak + 2 * runtime_.tuning().message_bytes +
                                     runtime_.pending_host_bytes(need.scratch > 0)) +
                 6 * vectors;
    if (runtime_.has_gpu() && a.grid->is_member()) {
      need.device += static_cast<double>(workspace.device.peak) + vectors;
      need.device += runtime_.gpu().margin_for(need.device);
    }
    return need;
  }

  static void add_array(Need& need, const Block& array) {
    const Block stored = array.stored();
    need.of(array.memory) +=
        array.on_disk() ? local::ScratchFile::bytes_for(array.type, stored.rows, stored.cols)
                        : local::bytes_of(array.type, array.rows, array.cols);
  }

  /// Returns the peak workspace of factoring by any of the methods, or of solving for one
  /// right-hand side. The constructors allocate everything, so it is enough to run them.
  local::MemoryTracker workspace_of(const Candidate& candidate) {
    const View& a = candidate.working;
    GridExecutor& executor = runtime_.backend_executor(a);
    std::vector<Factors> trials;
    for (const Method method : methods_) trials.push_back(factors_for(candidate, method));
    local::MemoryTracker tracker;
    const auto count = [&](const auto& set_up) {
      Workspace workspace = executor.workspace();
      workspace.only_count(tracker);
      tracker.host.now = tracker.device.now = 0;
      set_up(workspace);
    };
    agree_on(runtime_.comm(), [&] {
      for (Factors& trial : trials) {
        const View& origin = is_streamed(runtime_, candidate.given, trial) ? candidate.given : a;
        count([&](Workspace& workspace) { SlabDriver(executor, workspace, trial, origin); });
      }
      count([&](Workspace& workspace) {
        Substitution::Buffers(executor, workspace, leading_square(a), 1);
      });
    });
    return tracker;
  }

  Runtime& runtime_;
  Budget budget_;
  InputKind input_kind_;
  std::vector<Method> methods_;
  Purpose purpose_;
  PanelPlacement panel_;
  std::optional<Pivoting> asked_pivoting_;
  Index other_host_bytes_;
  std::vector<Candidate> candidates_;
};

}  // namespace

Factors plan_factors(Runtime& runtime, Method method, const View& a, const FactorOptions& options) {
  return Planner(runtime, a, InputKind::matrix, {method}, options, 0).choose().second;
}

Factors plan_copy(Runtime& runtime, Method method, const View& a, Precision precision,
                  FactorOptions options, Index other_host_bytes) {
  const bool is_low = precision == Precision::mixed;
  if (is_low && a.local.on_disk()) throw OutOfMemory("mixed precision needs A in memory");
  const WorkingLayouts layouts(runtime, a, options.block,
                               purpose_of(runtime, method, options, is_low));
  View shape = layouts.in_core(a).front().view;
  shape.local = local::shape_only(is_low ? single_type(a.type()) : a.type(), shape.local.rows,
                                  shape.local.cols, runtime.backend_memory())
                    .shaped_like(shape.local);
  options.block = shape.cols.block;
  return Planner(runtime, shape, is_low ? InputKind::low_copy : InputKind::copy, {method}, options,
                 other_host_bytes)
      .choose()
      .second;
}

bool fits_beside(Runtime& runtime, Type type, const Factors& planned) {
  const View& copy = planned.view();
  const double bytes = local::bytes_of(type, copy.local.rows, copy.local.cols);
  const auto rest =
      static_cast<double>(planned.plan.needs.device_bytes - runtime.tracker().device.now);
  return Budget(runtime).assess({.device = copy.grid->is_member() ? bytes + rest : 0}).fits();
}

Working upload_if_fits(Runtime& runtime, const View& a, const Factors& planned) {
  if (!runtime.has_gpu() || a.local.on_device() || !fits_beside(runtime, a.type(), planned))
    return {a, nullptr};
  View copy = planned.view();
  copy.local.type = a.type();
  Working working = allocate(runtime, copy);
  redistribute(runtime, a, working.view);
  return working;
}

Forecast forecast(Runtime& runtime, const Problem& problem, const FactorOptions& options) {
  const Index block = runtime.block_for(runtime.grid().shape, problem.rows, problem.cols);
  const View shape = shape_on(runtime.grid(), local::type_of(problem.type), problem.rows,
                              problem.cols, block, Memory::host);
  const auto [candidate, factors] =
      Planner(runtime, problem.transposed ? shape.t() : shape, InputKind::shape, problem.methods,
              options, problem.other_host_bytes)
          .choose();
  const Index chosen = candidate.given.cols.block;
  return {{problem.rows, problem.cols, chosen, chosen}, candidate.given.local.memory, factors.plan};
}

}  // namespace rubato::dist
