#include "dist/driver/slab_driver.hpp"

#include <set>

namespace rubato::dist {

namespace {

/// Returns the matrix as the sweep sees it. Out of core, that is a window onto one slab at a time.
View resident_view(Workspace& workspace, const Factors& factors) {
  View a = factors.view();
  if (!factors.plan.out_of_core) return a;
  const Index width = std::min(a.local.cols, max_local_count(a.cols, factors.slabs.width));
  a.local =
      workspace.on_device(a.type(), a.local.rows, width).shaped_like(a.local, a.local.rows, width);
  a.slabs = factors.slabs;
  return a;
}

/// Cuts the columns into panels at the block boundaries. A checkpoint may have used another block
/// size, so panels also end wherever its progress changes. For pivoted QR, a panel ends after the
/// caller's leading columns, and the last one ends at `max_rank`.
std::vector<Range> panels_for(const View& a, const Factors& factors) {
  const SweepState& state = factors.state;
  const RankOptions& rank = factors.search.options;
  std::set<Index> edges{0, state.factored(), std::ssize(rank.leading)};
  for (const Range panel : panels_of(a, factors.sizes.width)) edges.insert(panel.end);
  for (const ColumnProgress& progress : state.column_progress()) {
    if (progress.columns.end > state.factored()) edges.insert(progress.applied);
  }
  if (rank.max_rank.value_or(*edges.rbegin()) < *edges.rbegin() && !rank.complete)
    edges.erase(std::next(edges.insert(*rank.max_rank).first), edges.end());
  std::vector<Range> panels;
  for (auto edge = edges.begin(); std::next(edge) != edges.end(); ++edge) {
    panels.push_back({*edge, *std::next(edge)});
  }
  return panels;
}

bool is_hybrid(const Plan& plan) {
  return plan.backend == Backend::cuda && plan.panel == PanelPlacement::host;
}

}  // namespace

SlabDriver::SlabDriver(GridExecutor& executor, Workspace& workspace, Factors& factors,
                       const View& origin)
    : executor_(executor),
      factors_(factors),
      state_(factors.state),
      a_(resident_view(workspace, factors)),
      panels_(panels_for(a_, factors)),
      streamer_(executor, workspace, a_, origin, factors.method,
                factors.has_rcond_of_a() && !factors.run.resumed_from),
      multiplier_(
          multiplier_for(executor, workspace, a_, factors.sizes, !factors.traits().is_hermitian)) {
  const MethodSetup setup{
      {executor, workspace, a_, panels_, factors.plan}, streamer_.fetcher(), factors, multiplier_};
  algorithm_ = make_algorithm(setup);
  if (factors.traits().pivots_rows()) late_swaps_.emplace(setup, streamer_);
}

void SlabDriver::run(Runtime& runtime, const FactorOptions& options, CheckpointStore* checkpoints) {
  const Communicator& all_ranks = executor_.all_ranks();
  // Column pivoting chooses a panel from all the trailing columns, so it cannot look ahead.
  if (!options.look_ahead || factors_.traits().pivots_columns()) factors_.sizes.look_ahead = 0;
  // Ranks outside the grid have no monitor, and only take part in the collectives below.
  std::optional<SweepMonitor> monitor;
  if (executor_.is_member())
    begin(
        monitor.emplace(executor_, sweep_info(), make_schedule(), options.observers, checkpoints));
  for (;;) {
    const bool paused = monitor && factor_slabs(*monitor) == StopReason::checkpoint;
    if (monitor && !paused) factors_.info = monitor->finish();
    executor_.synchronize();
    if (all_ranks.all(!paused)) break;
    // A checkpoint is due. It needs the current slab in `origin`, and the state on all ranks.
    if (monitor) {
      monitor->paused();
      streamer_.flush(state_.factored());
    }
    replicate();
    checkpoints->save(runtime, factors_);
  }

  factors_.info = all_ranks.max(factors_.info);
  if (monitor) end(*monitor);
  replicate();
  if (const auto norm = streamer_.norm(runtime)) factors_.norm_of_a = norm;
  factors_.run.bytes_moved = all_ranks.sum(streamer_.bytes_moved());
  if (factors_.plan.arithmetic == Arithmetic::emulated)
    factors_.run.emulated_share = emulated_share();
}

void SlabDriver::run_on_grid(std::span<Observer* const> observers) {
  SweepMonitor monitor(executor_, sweep_info(), make_schedule(), observers, nullptr);
  begin(monitor);
  factor_slabs(monitor);
  factors_.info = monitor.finish();
  executor_.scheduler().finish();
  end(monitor);
}

void SlabDriver::begin(SweepMonitor& monitor) {
  for (const ScheduledStep& step : schedule_)
    monitor.expect(step.panel,
                   {step.factors ? step.panel.begin : step.trailing.begin, step.trailing.end});
  streamer_.start();
  multiplier_.start_counting(executor_.scheduler());
  if (!factors_.run.resumed_from) return;
  algorithm_->resume();
  // The checkpoint may have used another block size. Apply all its row swaps first, so that its
  // panel boundaries don't matter.
  if (late_swaps_) late_swaps_->apply(algorithm_->panel_buffers());
}

/// Continues from `state_` until all slabs are factored, or the ranks agree to stop.
StopReason SlabDriver::factor_slabs(SweepMonitor& monitor) {
  const Sweep sweep{executor_, a_, factors_.sizes, &streamer_, &monitor, is_hybrid(factors_.plan)};
  for (const Range slab : streamer_.slabs()) {
    const Range columns = unfinished_columns(slab);
    if (columns.size() == 0) continue;
    streamer_.enter(columns);

    // Apply the panels of the slabs to the left.
    if (const std::vector<Step> steps = previous_steps(columns); !steps.empty()) {
      const Event begin = executor_.far_lane().record();
      const Index applied = apply_previous_panels(sweep, *algorithm_->update_stages(), steps);
      state_.note_applied(columns, steps[applied - 1].panel.end);
      monitor.slab_updated({begin, executor_.far_lane().record()});
    }

    // Factor the slab's own panels. The last slabs of a wide matrix have none.
    const std::span<const Range> panels = panels_in(columns);
    if (monitor.stop_reason() == StopReason::none && !panels.empty()) {
      const Index factored = algorithm_->factor_slab(sweep, panels, columns.end);
      for (const Range panel : panels.first(factored)) state_.note_factored(panel);
      state_.note_applied({state_.factored(), columns.end}, state_.factored());
    }
    if (monitor.stop_reason() != StopReason::none) return monitor.drain();
  }
  return StopReason::none;
}

void SlabDriver::end(SweepMonitor& monitor) {
  streamer_.finish();
  if (late_swaps_) late_swaps_->apply(algorithm_->panel_buffers());
  monitor.close();
}

/// Gives all ranks of the context the state, the pivots and tau. Ranks outside the grid need them
/// too, because they take part in writing checkpoints and return the factors to their callers.
void SlabDriver::replicate() {
  executor_.synchronize();
  const Communicator& all_ranks = executor_.all_ranks();
  const int root = a_.grid->ranks.front();
  std::vector<ColumnProgress> progress = state_.column_progress();
  std::array header{state_.factored(), std::ssize(progress)};
  all_ranks.broadcast(std::span<Index>(header), root);
  progress.resize(header[1]);
  all_ranks.broadcast(std::span(progress), root);
  state_ = {header[0], std::move(progress)};
  algorithm_->replicate();
}

/// Returns the emulated operations of all ranks, over LAPACK's count for the columns that this run
/// has factored. It is collective over the context.
double SlabDriver::emulated_share() {
  std::array multiplications{
      executor_.is_member() ? multiplier_.emulated_multiplications(executor_.scheduler()) : 0};
  executor_.synchronize();
  executor_.all_ranks().sum(std::span<double>(multiplications));
  const auto done = static_cast<double>(factors_.run.resumed_from.value_or(0));
  const double all = factors_.traits()
                         .counts(static_cast<double>(a_.rows.size) - done,
                                 static_cast<double>(a_.cols.size) - done)
                         .products;
  return all > 0 ? std::min(multiplications[0] / all, 1.0) : 0;
}

SweepInfo SlabDriver::sweep_info() const {
  const Index steps = std::ssize(steps_in({state_.factored(), a_.cols.size}));
  return {factors_.method, a_.rows.size, a_.cols.size, a_.cols.block, steps};
}

/// Lists the steps that `factor_slabs` will take, for the observers.
Schedule SlabDriver::make_schedule() {
  for (const Range slab : streamer_.slabs()) {
    const Range columns = unfinished_columns(slab);
    for (const Step& step : previous_steps(columns))
      schedule_.push_back({step.panel, step.trailing, false});
    for (const auto& panels : steps_in(columns))
      schedule_.push_back({columns_of(panels), {panels.back().end, columns.end}, true});
  }
  return {factors_.method,
          a_.rows,
          a_.cols,
          schedule_,
          is_hybrid(factors_.plan),
          factors_.sizes.look_ahead,
          executor_.transport() == TransportKind::nccl};
}

/// Returns the slab's unfactored columns, or none if they have had every panel applied.
Range SlabDriver::unfinished_columns(Range slab) const {
  const Range columns = common(slab, {state_.factored(), slab.end});
  const bool is_done = panels_.empty() || state_.lacking(columns, panels_.back().end).size() == 0;
  return is_done ? Range{} : columns;
}

/// Returns a step for each panel to the left of `columns` that some of them still lack.
std::vector<Step> SlabDriver::previous_steps(Range columns) const {
  std::vector<Step> steps;
  for (const Range panel : panels_in({0, columns.begin})) {
    if (const Range trailing = state_.lacking(columns, panel.end); trailing.size() > 0)
      steps.push_back({panel, trailing});
  }
  return steps;
}

std::vector<std::span<const Range>> SlabDriver::steps_in(Range columns) const {
  return steps_of(panels_in(columns), a_, factors_.sizes);
}

std::span<const Range> SlabDriver::panels_in(Range columns) const {
  const auto from = [&](Index column) {
    return std::ranges::lower_bound(panels_, column, {}, &Range::begin);
  };
  return {from(columns.begin), from(columns.end)};
}

}  // namespace rubato::dist
