// Step k of the sweep, lane by lane:
//
//   panel:  apply k to the columns of k+1 | factor k+1 | share k+1
//   near:   apply k to the columns up to the split
//   far:    apply k to the columns beyond it
//
// Two update lanes let one compute while the other exchanges rows. Each keeps its columns from step
// to step, so neither waits for the other until the split has to move.
//
// The sweep takes the matrix in slabs of columns, each of which first catches up on the panels
// before it. A matrix that is all there from the start is one slab.
#include "dist/sweep.hpp"

#include "dist/sweep_watch.hpp"

namespace rubato::dist {

namespace {

/// Whole cycles of blocks, so that every rank has the same part in each chunk.
Index chunk_width(const Team& team, const Axis& cols) {
  return local::ceil_div(team.tuning().chunk_columns, cols.block) * cols.block * cols.ranks;
}

/// Applies a panel on one of the update lanes, and returns when that began and ended. `ferry` is
/// given if the columns may not have arrived yet.
Span update(Team& team, Lane& lane, Stages& stages, const Step& step, const Event& shared,
            const Axis& cols, Range columns, const Ferry* ferry = nullptr) {
  lane.wait(shared, "the panel is here");
  const Event begin = lane.record();
  for (const Range chunk : pieces_of(columns, chunk_width(team, cols))) {
    if (ferry != nullptr) ferry->await(lane, chunk);
    stages.apply(lane, step, chunk);
  }
  return {begin, lane.record()};
}

/// A block edge near the middle of some columns.
Index middle_of(const Axis& cols, Range columns) {
  if (columns.size() <= 0) return columns.end;
  return cols.block_end(columns.begin + (columns.size() - 1) / 2);
}

void wait_for_updates(Team& team, const StepEvents& step) {
  team.scheduler().wait(step.near.end, "the near lane is done with the slot");
  team.scheduler().wait(step.far.end, "the far lane is done with the slot");
}

/// Shares panels that are already factored and applies them to some columns. Returns once that is
/// done.
void catch_up(Team& team, std::span<const Range> panels, Stages& stages, const Axis& cols,
              Range columns, Index (*first_column)(Range panel), const Ferry* ferry) {
  PerSlot<StepEvents> events;
  const Index split = middle_of(cols, columns);
  for (Index k = 0; k < std::ssize(panels); ++k) {
    const Step step{panels[k], static_cast<int>(k % panel_slots)};
    StepEvents& now = events[step.slot];
    wait_for_updates(team, now);
    stages.share(team.panel_lane(), step);
    const Event shared = team.panel_lane().record();
    const auto update_on = [&](Lane& lane, Range part) {
      const Range reached = common(part, {first_column(step.panel), cols.size});
      return update(team, lane, stages, step, shared, cols, reached, k == 0 ? ferry : nullptr);
    };
    now.near = update_on(team.near_lane(), {columns.begin, split});
    now.far = update_on(team.far_lane(), {split, columns.end});
  }
  for (const StepEvents& step : events) wait_for_updates(team, step);
}

/// Factors the panels of a slab that is up to date, and ends at column `n`.
Verdict sweep_slab(Team& team, const Axis& cols, std::span<const Range> panels, Index n,
                   Stages& stages, Ferry& ferry, SweepWatch& watch, bool look_ahead) {
  const Index count = std::ssize(panels);
  const auto step = [&](Index k) { return Step{panels[k], static_cast<int>(k % panel_slots)}; };
  const auto end_of = [&](Index k) { return panels[std::min(k, count - 1)].end; };

  Lane& panel_lane = team.panel_lane();
  PerSlot<StepEvents> events;
  const auto begin_panel = [&](Index k) {
    events[step(k).slot] = {{panel_lane.record(), {}}, {}, {}};
    stages.factor(panel_lane, step(k));
  };
  const auto end_panel = [&](Index k) {
    stages.conclude(panel_lane, step(k));
    stages.share(panel_lane, step(k));
    events[step(k).slot].panel.end = panel_lane.record();
  };
  Index retired = 0;
  Verdict verdict = Verdict::go_on;
  const auto retire_oldest = [&] {
    const Step oldest = step(retired++);
    wait_for_updates(team, events[oldest.slot]);
    // The panel lane has done its part of a step when it begins the next panel.
    const Event looked_ahead = retired < count ? events[step(retired).slot].panel.begin : Event{};
    ferry.return_step(oldest.panel, n, looked_ahead);
    if (watch.step_done(oldest.panel, events[oldest.slot], stages.breakdown(oldest)) ==
        Verdict::stop)
      verdict = Verdict::stop;
  };

  ferry.await(panel_lane, panels[0]);
  begin_panel(0);
  end_panel(0);
  Index split = 0;
  Index k = 0;
  for (; k < count; ++k) {
    if (k - retired == panel_slots - 1) retire_oldest();
    if (verdict == Verdict::stop) break;
    const StepEvents& before = events[(k + panel_slots - 1) % panel_slots];
    StepEvents& now = events[step(k).slot];
    const Range trailing{end_of(k + 1), n};

    panel_lane.wait(before.near.end, "the next panel's columns are up to date");
    if (k + 1 < count) {
      if (k == 0) ferry.await(panel_lane, panels[1]);
      stages.apply(panel_lane, step(k), panels[k + 1]);
      if (look_ahead) begin_panel(k + 1);
    }

    // The near lane must have the panel after next, and enough work to hide the far lane's waits.
    if (split < end_of(k + 2) || split - trailing.begin < trailing.size() / 4) {
      split = std::max(end_of(k + 2), middle_of(cols, trailing));
      team.near_lane().wait(before.far.end, "the far lane has handed over its columns");
    }
    const auto update_on = [&](Lane& lane, Range columns) {
      return update(team, lane, stages, step(k), now.panel.end, cols, columns,
                    k == 0 ? &ferry : nullptr);
    };
    now.near = update_on(team.near_lane(), {trailing.begin, split});
    now.far = update_on(team.far_lane(), {split, n});

    if (k + 1 == count) continue;
    if (!look_ahead) {
      wait_for_updates(team, now);
      begin_panel(k + 1);
    }
    end_panel(k + 1);
  }
  while (retired < k) retire_oldest();
  return verdict;
}

void run_sweep(Team& team, const View& a, std::span<const Range> panels, Stages& stages,
               Ferry& ferry, SweepWatch& watch, bool look_ahead) {
  ferry.set_out();
  for (const Range slab : ferry.slabs()) {
    const auto from = [&](Index column) {
      return std::ranges::lower_bound(panels, column, {}, &Range::begin);
    };
    const std::span own(from(slab.begin), from(slab.end));
    if (slab.begin > 0) {
      const Event begin = team.far_lane().record();
      const auto right_of = [](Range panel) { return panel.end; };
      catch_up(team, {panels.begin(), from(slab.begin)}, stages, a.cols, slab, right_of, &ferry);
      watch.caught_up({begin, team.far_lane().record()});
      ferry.return_rows({0, slab.begin}, slab, {});
    }
    if (sweep_slab(team, a.cols, own, slab.end, stages, ferry, watch, look_ahead) == Verdict::stop)
      return;
  }
}

}  // namespace

Index widest_panel(const View& a) {
  const Index width = std::min({a.cols.block, a.rows.size, a.cols.size});
  const bool spread_and_tall = a.rows.ranks > 1 && a.rows.size > 2 * a.cols.size;
  return spread_and_tall ? std::min(width, local::ceil_div(a.cols.size, 4)) : width;
}

std::vector<Range> panels_of(const View& a) {
  std::vector<Range> panels;
  for (const Range block : blocks_of(a.cols, {0, std::min(a.rows.size, a.cols.size)})) {
    for (const Range panel : pieces_of(block, widest_panel(a))) panels.push_back(panel);
  }
  return panels;
}

PerLane<Index> widest_update(const Team& team, const View& a) {
  const Index chunk = std::min(a.local.cols, most_held(a.cols, chunk_width(team, a.cols)));
  return {std::min(a.local.cols, a.cols.block), chunk, chunk};
}

Index sweep(Team& team, const View& a, Stages& stages, Ferry& ferry, Method method,
            const FactorOptions& options) {
  Index info = 0;
  if (team.is_member()) {
    const std::vector<Range> panels = panels_of(a);
    SweepWatch watch(team, {method, a.rows.size, a.cols.size, a.cols.block, std::ssize(panels)},
                     options.observers);
    if (!panels.empty()) run_sweep(team, a, panels, stages, ferry, watch, options.look_ahead);
    info = watch.finish();
  }
  team.settle();
  return team.everyone().max(info);
}

void replay(Team& team, std::span<const Range> panels, Stages& stages, const View& c,
            Index (*first_column)(Range panel)) {
  if (team.is_member()) catch_up(team, panels, stages, c.cols, c.all_cols(), first_column, nullptr);
  team.settle();
}

}  // namespace rubato::dist
