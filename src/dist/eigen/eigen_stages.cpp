#include "dist/eigen/eigen_stages.hpp"

#include "dist/eigen/band_reduction.hpp"
#include "dist/eigen/tridiagonal_vectors.hpp"
#include "dist/methods/reflector_update.hpp"
#include "dist/sweep/sweep.hpp"

namespace rubato::dist {

namespace {

/// Applies the first stage's Q, a block of reflectors at a time, from the last to the first.
class BandQ {
 public:
  BandQ(GridExecutor& executor, Workspace& workspace, const View& reflectors, const View& z,
        Arithmetic arithmetic)
      : executor_(executor),
        reflectors_(reflectors),
        z_(z),
        sizes_{.width = widest_panel(reflectors),
               .depth = widest_panel(reflectors),
               .arithmetic = arithmetic,
               .emulated_columns = arithmetic == Arithmetic::native
                                       ? 0
                                       : executor.tuning().emulation.piece_columns},
        panels_(panels_of(reflectors, sizes_.width)),
        fetcher_(executor, workspace, reflectors_, true),
        multiplier_(multiplier_for(executor, workspace, z, sizes_, true)),
        update_(executor, workspace, fetcher_, reflectors, sizes_, panels_.size(), z, false,
                multiplier_) {}

  void apply(const Block& tau) {
    executor_.panel_lane().copy(tau, update_.tau_of(reflectors_.all_cols()));
    std::vector<Step> steps;
    for (const Range panel : panels_) steps.push_back({panel, z_.all_cols()});
    std::ranges::reverse(steps);
    apply_previous_panels({executor_, z_, sizes_}, update_, steps);
  }

 private:
  GridExecutor& executor_;
  View reflectors_, z_;
  SweepSizes sizes_;
  std::vector<Range> panels_;
  PanelFetcher fetcher_;
  local::Multiplier multiplier_;
  ReflectorUpdate update_;
};

}  // namespace

const char* name_of(EigenStage stage) {
  constexpr std::array names{"band", "bulges", "values", "merges", "bulge_q", "band_q"};
  return names.at(static_cast<std::size_t>(stage));
}

EigenStages::EigenStages(GridExecutor& executor, Workspace& workspace, Type type,
                         const EigenSizes& sizes, const Plan& plan, bool with_vectors)
    : executor_(&executor),
      sizes_(sizes),
      plan_(plan),
      a_(sizes.layout_of_a(executor.grid(), type, plan.memory)),
      tree_(executor, workspace, type, sizes.diamonds.order) {
  const Index n = a_.rows.size;
  a_.local = workspace.on_device(type, aligned_rows(a_.local.rows), a_.local.cols)
                 .row_range(0, a_.local.rows);
  tau_ = workspace.on_device(type, n).row_range(sizes.below_band(a_).all_cols());
  tridiagonal_ = workspace.on_device(real_type(type), n, 2);
  if (sizes.is_one_stage()) return;
  diagonals_ = workspace.on_device(type, sizes.diamonds.band + 1, n);
  const auto make = sizes.pipelines_chase ? make_pipelined_chase : make_chase_in_turns;
  bulges_ = make(executor, workspace, type, sizes.diamonds, with_vectors);
}

void EigenStages::choose_vectors(Workspace& workspace, Range wanted) {
  wanted_ = wanted;
  vectors_.emplace(*executor_, workspace, a_, wanted.size());
}

EigenStages::Work EigenStages::prepare(EigenStage stage, Workspace& scratch,
                                       Arithmetic arithmetic) {
  switch (stage) {
    case EigenStage::band:
      if (!bulges_) return prepare_one_stage(scratch);
      return std::bind_front(
          &BandReduction::run,
          std::make_shared<BandReduction>(*executor_, scratch, a_, sizes_, plan_, arithmetic), tau_,
          diagonals_);
    case EigenStage::bulges:
      return [this](const StageProgress&) {
        if (bulges_) bulges_->chase(diagonals_, tridiagonal_);
      };
    case EigenStage::values:
      return [this](const StageProgress&) { tree_.solve(tridiagonal_); };
    case EigenStage::merges:
      return prepare_merges(scratch, arithmetic);
    case EigenStage::bulge_q:
      if (!bulges_) return [](const StageProgress&) {};
      return std::bind_front(&BulgeQ::apply,
                             BulgeQ(*executor_, scratch, *bulges_, vectors_->transposed()));
    default:
      return prepare_band_q(scratch, arithmetic);
  }
}

EigenStages::Work EigenStages::prepare_one_stage(Workspace& scratch) {
  local::Hetrd hetrd{a_.local, tau_, tridiagonal_};
  hetrd.scratch = scratch.on_device(
      Type::byte, executor_->is_member() ? scratch.device().scratch_bytes(hetrd) : 0);
  return [this, hetrd](const StageProgress&) {
    executor_->panel_lane().fill(tridiagonal_, 0);
    executor_->panel_lane().submit(hetrd);
  };
}

EigenStages::Work EigenStages::prepare_merges(Workspace& scratch, Arithmetic arithmetic) {
  const auto builder = std::make_shared<VectorBuilder>(
      *executor_, scratch, tree_, vectors_->part(0), vectors_->spare(), arithmetic);
  return [this, builder](const StageProgress&) {
    const Range own = vectors_->own();
    if (has_imaginary_part(a_.type())) executor_->panel_lane().fill(vectors_->part(1), 0);
    builder->build({wanted_.begin + own.begin, wanted_.begin + own.end});
  };
}

EigenStages::Work EigenStages::prepare_band_q(Workspace& scratch, Arithmetic arithmetic) {
  const View reflectors = sizes_.below_band(a_);
  const View below = z().sub(z().rows_from(z().rows.size - reflectors.rows.size), z().all_cols());
  const auto q = reflectors.rows.size == 0
                     ? nullptr
                     : std::make_shared<BandQ>(*executor_, scratch, reflectors, below, arithmetic);
  return [this, q](const StageProgress&) {
    vectors_->distribute();
    if (q) q->apply(tau_);
  };
}

local::MemoryTracker count_memory(GridExecutor& executor, Type type, const EigenSizes& sizes,
                                  const Plan& plan, Index vectors, Index panel_width) {
  local::MemoryTracker tracker;
  Workspace workspace = executor.workspace();
  workspace.only_count(tracker);
  EigenStages stages(executor, workspace, type, sizes, plan, vectors > 0);
  const auto count = [&](const std::function<void(Workspace&)>& allocate) {
    const std::pair before{tracker.host.now, tracker.device.now};
    {
      Workspace scratch = executor.workspace();
      scratch.only_count(tracker);
      allocate(scratch);
    }
    std::tie(tracker.host.now, tracker.device.now) = before;
  };
  const auto count_stages = [&](std::span<const EigenStage> some) {
    const Index n = sizes.diamonds.order;
    count([&](Workspace& scratch) {
      scratch.on_device(type, n, 8 * std::min(panel_width, n) / executor.grid().shape.rows);
    });
    for (const EigenStage stage : some)
      count([&](Workspace& scratch) { stages.prepare(stage, scratch, Arithmetic::native); });
  };
  count_stages(value_stages);
  if (vectors > 0) {
    stages.choose_vectors(workspace, {0, vectors});
    count_stages(vector_stages);
  }
  // The workspace still refers to the tracker, so a copy is returned.
  return {tracker};
}

}  // namespace rubato::dist
