// In step k, the four lanes (CUDA streams, on a GPU) do this:
//
//   panel:     apply step k to the columns of step k+1, and factor and broadcast their panels
//   exchange:  prepare the trailing columns for step k, a chunk at a time, if that communicates
//   near:      apply step k to the columns from step k+2 up to the split
//   far:       apply step k to the columns beyond the split
//
// With two update lanes, one computes while the other waits for messages. Each keeps its columns
// from step to step, so neither waits for the other until the split has to move.
#include "dist/sweep/sweep.hpp"

#include "dist/out_of_core/slab_streamer.hpp"

namespace rubato::dist {

namespace {

/// A chunk is a whole number of block cycles, so that all ranks hold equal parts of it. A matrix of
/// few rows gets wider chunks, so that their kernels take longer than their launches. A very short
/// one counts as a quarter of the least block high, which bounds the buffers for a chunk.
Index chunk_width(const GridExecutor& executor, const View& a, const SweepSizes& sizes) {
  const local::Tuning& tuning = executor.tuning();
  const Index column_bytes = std::max(a.rows.size, tuning.block.least / 4) * size_of(a.type());
  const Index columns = sizes.emulated_columns > 0
                            ? sizes.emulated_columns
                            : std::max(tuning.chunk_columns, tuning.transfer_bytes / column_bytes);
  return local::ceil_div(columns, a.cols.block) * a.cols.block * a.cols.ranks;
}

/// Prepares some columns a chunk at a time on the lane `preparing`, and calls `update` with each.
template <class Update>
void for_each_prepared_chunk(const Sweep& sweep, UpdateStages& stages, Lane& preparing, Lane& lane,
                             const Step& step, Range columns, Update update) {
  for (const Range chunk : pieces_of(columns, chunk_width(sweep.executor, sweep.a, sweep.sizes))) {
    if (sweep.streamer != nullptr)
      sweep.streamer->await(stages.prepare_uses_columns() ? preparing : lane, chunk);
    stages.prepare(preparing, step, chunk);
    if (&preparing != &lane) lane.wait(preparing.record(), "the chunk is prepared");
    update(chunk);
  }
}

/// Applies a step on an update lane once `ready` is reached, and returns events around that work.
Span update_on(const Sweep& sweep, UpdateStages& stages, Lane& lane, const Step& step,
               const Event& ready, Range columns) {
  lane.wait(ready, "the panel has arrived");
  const Event begin = lane.record();
  Lane& preparing = stages.prepare_communicates() ? sweep.executor.exchange_lane() : lane;
  if (&preparing != &lane && columns.size() > 0)
    preparing.wait(stages.prepare_uses_columns() ? begin : ready, "the columns can be prepared");
  for_each_prepared_chunk(sweep, stages, preparing, lane, step, columns,
                          [&](Range chunk) { stages.update(lane, step, chunk); });
  return {begin, lane.record()};
}

/// Returns a block boundary near the middle of some columns.
Index middle_of(const Axis& cols, Range columns) {
  if (columns.size() <= 0) return columns.end;
  return cols.block_end(columns.begin + (columns.size() - 1) / 2);
}

/// Blocks the host until a step's updates are complete, after which its slot can be used again.
void wait_for_updates(GridExecutor& executor, const StepEvents& step) {
  executor.scheduler().wait(step.near.end, "the near lane is done with the slot");
  executor.scheduler().wait(step.far.end, "the far lane is done with the slot");
}

/// Returns one panel of a step, as a step of its own. In a deep step it has the arrival slot,
/// and is applied only to the columns of the step's later panels.
Step panel_step(const Step& step, Range panel) {
  if (panel.size() == step.panel.size()) return step;
  return {panel, {panel.end, step.panel.end}, SweepSizes::arrival_slot};
}

/// Completes the panels of a step, of which the first has been begun. A deep step is a small
/// right-looking factorization without look-ahead, all on the panel lane.
void finish_panels(const Sweep& sweep, Stages& stages, const Step& step,
                   std::span<const Range> panels) {
  Lane& lane = sweep.executor.panel_lane();
  for (const Range panel : panels) {
    const Step own = panel_step(step, panel);
    if (panel.begin != step.panel.begin) stages.factor_panel(lane, own);
    stages.finish_panel(lane, own);
    stages.broadcast_panel(lane, own);
    if (panels.size() == 1) return;
    for_each_prepared_chunk(sweep, stages, lane, lane, own, own.trailing,
                            [&](Range chunk) { stages.update(lane, own, chunk); });
    stages.append_panel(lane, own, step);
  }
}

/// Returns LAPACK's `info` for the first of the panels that this rank knows to have broken down.
Index first_breakdown(Stages& stages, std::span<const Range> panels) {
  for (const Range panel : panels) {
    if (const Index info = stages.breakdown(panel); info != 0) return info;
  }
  return 0;
}

}  // namespace

Index sweep_slab(const Sweep& sweep, Stages& stages, std::span<const Range> panels, Index n) {
  GridExecutor& executor = sweep.executor;
  SlabStreamer& streamer = *sweep.streamer;
  SweepMonitor& monitor = *sweep.monitor;
  const auto panels_of_step = steps_of(panels, sweep.a, sweep.sizes);
  const int slots = sweep.sizes.slots();
  const bool looks_ahead = sweep.sizes.look_ahead > 0;
  Index count = std::ssize(panels_of_step);
  const auto step = [&](Index k) {
    const Range columns = columns_of(panels_of_step[k]);
    return Step{columns, {columns.end, n}, sweep.sizes.slot_of(k)};
  };
  const auto end_of = [&](Index k) { return step(std::min(k, count - 1)).panel.end; };
  Lane& panel_lane = executor.panel_lane();
  const StepLabels label(executor.scheduler(), &monitor);

  std::vector<StepEvents> events(1 + slots);
  const auto begin_panels = [&](Index k) {
    label(Stage::panel, k);
    events[step(k).slot] = {{panel_lane.record(), {}}, {}, {}};
    stages.factor_panel(panel_lane, panel_step(step(k), panels_of_step[k].front()));
  };
  const auto end_panels = [&](Index k) {
    label(Stage::panel, k);
    finish_panels(sweep, stages, step(k), panels_of_step[k]);
    events[step(k).slot].panel.end = panel_lane.record();
  };

  // The host waits for the oldest step in flight, writes back what it finished, and reports it.
  Index completed = 0;
  const auto complete_oldest = [&] {
    label(Stage::none, completed);
    const std::span<const Range> its_panels = panels_of_step[completed];
    const Step oldest = step(completed++);
    wait_for_updates(executor, events[oldest.slot]);
    // The panel lane has done its part of a step's update when it begins the next panel.
    const Event next_begun = completed < count ? events[step(completed).slot].panel.begin : Event{};
    streamer.write_back_step(oldest.panel, next_begun);
    monitor.step_done(oldest.panel, n, events[oldest.slot], first_breakdown(stages, its_panels));
  };

  streamer.await(panel_lane, step(0).panel);
  begin_panels(0);
  end_panels(0);

  Index split = 0;
  for (Index k = 0; k < count; ++k) {
    // Step k+1 will need a free slot.
    if (k - completed == slots - 1) complete_oldest();
    // Step k is factored already, so an early end makes it the last and still applies it.
    if (stages.ends_with(step(k)) || monitor.stop_reason() != StopReason::none) count = k + 1;
    const bool has_next = k + 1 < count;
    const StepEvents previous = events[sweep.sizes.slot_of(k + slots - 1)];
    StepEvents& current = events[step(k).slot];

    // Look ahead: update the columns of step k+1 first, and start to factor them.
    panel_lane.wait(previous.near.end, "the next panel's columns are up to date");
    if (has_next) {
      label(Stage::update, k);
      for_each_prepared_chunk(
          sweep, stages, panel_lane, panel_lane, step(k), step(k + 1).panel, [&](Range chunk) {
            stages.update_next_panel(panel_lane, executor.near_lane(), step(k), chunk);
          });
      if (looks_ahead) begin_panels(k + 1);
    }

    // A GPU finishes the thread blocks of a large GEMM before it serves a stream of higher
    // priority. If the host is waiting for panel k+1, the large updates therefore start after it.
    const bool waits_for_next_panel = sweep.is_hybrid && looks_ahead && has_next;
    const Event& ready =
        waits_for_next_panel ? events[step(k + 1).slot].panel.begin : current.panel.end;

    // Move the split to the middle if the near lane lacks step k+2, or has under a quarter of the
    // columns and so cannot cover the far lane's waits.
    const Range rest{end_of(k + 1), n};
    if (split < end_of(k + 2) || split - rest.begin < rest.size() / 4) {
      split = std::max(end_of(k + 2), middle_of(sweep.a.cols, rest));
      executor.near_lane().wait(previous.far.end, "the far lane has updated the columns");
    }
    label(Stage::update, k);
    current.near =
        update_on(sweep, stages, executor.near_lane(), step(k), ready, {rest.begin, split});
    current.far = update_on(sweep, stages, executor.far_lane(), step(k), ready, {split, n});

    monitor.report_progress();
    if (!has_next) continue;
    if (!looks_ahead) {
      wait_for_updates(executor, current);
      begin_panels(k + 1);
    }
    end_panels(k + 1);
  }
  while (completed < count) {
    complete_oldest();
    monitor.report_progress();
  }
  executor.host_collectives().wait_for_sends();
  return &panels_of_step[count - 1].back() - panels.data() + 1;
}

Index apply_previous_panels(const Sweep& sweep, UpdateStages& stages, std::span<const Step> steps) {
  GridExecutor& executor = sweep.executor;
  // No panel depends on these updates, so one split serves all the steps.
  Range columns{sweep.a.cols.size, 0};
  for (const Step& step : steps) {
    columns = {std::min(columns.begin, step.trailing.begin),
               std::max(columns.end, step.trailing.end)};
  }
  const Index split = middle_of(sweep.a.cols, columns);

  const StepLabels label(executor.scheduler(), sweep.monitor);
  const int slots = sweep.sizes.slots();
  std::vector<StepEvents> events(1 + slots);
  Index completed = 0;
  const auto complete_oldest = [&] {
    label(Stage::none, completed);
    const Step& oldest = steps[completed];
    const StepEvents& oldest_events = events[sweep.sizes.slot_of(completed++)];
    wait_for_updates(executor, oldest_events);
    if (sweep.streamer != nullptr) sweep.streamer->write_back_rows(oldest.panel.end);
    if (sweep.monitor != nullptr)
      sweep.monitor->previous_step_done(oldest.panel, oldest.trailing, oldest_events);
  };

  Index k = 0;
  for (; k < std::ssize(steps); ++k) {
    if (k - completed == slots) complete_oldest();
    if (sweep.monitor != nullptr && sweep.monitor->stop_reason() != StopReason::none) break;
    const Step step{steps[k].panel, steps[k].trailing, sweep.sizes.slot_of(k)};
    label(Stage::panel, k);
    stages.broadcast_panel(executor.panel_lane(), step);
    const Event ready = executor.panel_lane().record();
    label(Stage::update, k);
    StepEvents& current = events[step.slot];
    current.near = update_on(sweep, stages, executor.near_lane(), step, ready,
                             common(step.trailing, {0, split}));
    current.far = update_on(sweep, stages, executor.far_lane(), step, ready,
                            common(step.trailing, {split, columns.end}));
  }
  while (completed < k) complete_oldest();
  return k;
}

local::Multiplier multiplier_for(GridExecutor& executor, Workspace& workspace, const View& a,
                                 const SweepSizes& sizes, bool prepare_multiplies) {
  // The two update lanes divide the columns.
  const Index columns = std::min(sizes.emulated_columns, local::ceil_div(a.local.cols, 2));
  const local::ProductShape update{a.local.rows, columns, sizes.depth};
  const local::ProductShape next_panel{a.local.rows, widest_update(executor, a, sizes).front(),
                                       sizes.depth};
  const bool has_exchange = prepare_multiplies && a.rows.ranks > 1;
  return {workspace,
          a.type(),
          executor.tuning().emulation,
          sizes.arithmetic,
          {next_panel, has_exchange ? update : local::ProductShape{}, update, update}};
}

PerLane<Index> widest_update(const GridExecutor& executor, const View& a, const SweepSizes& sizes) {
  const Index chunk =
      std::min(a.local.cols, max_local_count(a.cols, chunk_width(executor, a, sizes)));
  return {std::min(chunk, max_local_count(a.cols, sizes.depth)), 0, chunk, chunk};
}

}  // namespace rubato::dist
