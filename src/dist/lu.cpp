// P A = L U.
#include "dist/agreement.hpp"
#include "dist/factors.hpp"
#include "dist/lu_panel.hpp"
#include "dist/panel_swaps.hpp"
#include "dist/sweep.hpp"

namespace rubato::dist {

namespace {

std::unique_ptr<LuPanel> make_panel(Team& team, Workspace& workspace, const View& a,
                                    const Plan& plan) {
  const LuPanelSetup setup{team, workspace, a, plan.panel == PanelPlacement::host};
  if (plan.pivoting == Pivoting::none) return make_unpivoted_panel(setup);
  if (plan.pivoting == Pivoting::tournament) return make_tournament_panel(setup);
  return plan.column_by_column ? make_columnwise_panel(setup) : make_gathered_panel(setup);
}

class LuStages : public Stages {
 public:
  LuStages(Team& team, Workspace& workspace, const View& a, const Plan& plan)
      : team_(team),
        a_(a),
        panel_(make_panel(team, workspace, a, plan)),
        pivots_(std::min(a.rows.size, a.cols.size)),
        destinations_(a.rows.size),
        left_swaps_(team, workspace, a) {
    const Index width = widest_panel(a);
    for (int slot = 0; slot < panel_slots; ++slot) {
      slots_.push_back({PanelSwaps(workspace, a),
                        workspace.on_device(a.type(), a.cols.ranks > 1 ? a.local.rows : 0, width)});
    }
    // A lane's buffer takes the rows being swapped, and then U.
    const Index rows = a.rows.ranks > 1 ? std::max(slots_[0].swaps.buffer_rows(), width) : 0;
    for (int lane = 0; lane < Scheduler::lane_count; ++lane) {
      buffers_[lane] = workspace.on_device(a.type(), rows, widest_update(team, a)[lane]);
    }
  }

  void factor(Lane& lane, const Step& step) override { panel_->factor(lane, step.panel); }

  void conclude(Lane& lane, const Step& step) override {
    panel_->conclude(lane, step.panel, pivots_of(step.panel));
  }

  void share(Lane& lane, const Step& step) override {
    const Range panel = step.panel;
    const Block l = a_.part(a_.rows_from(panel.begin), panel);
    Slot& slot = slots_[step.slot];
    slot.l = team_.share(lane, a_.along_row(), a_.cols.owner(panel.begin), l, l.rows, panel.size(),
                         slot.buffer);

    slot.swaps.plan(lane, pivots_of(panel), panel.begin);
  }

  void apply(Lane& lane, const Step& step, Range columns) override {
    const Range panel = step.panel;
    const Slot& slot = slots_[step.slot];
    const Block& buffer = buffers_[lane.index()];
    const Block a12 = a_.part(panel, columns);
    const Block l11 = slot.l.row_range(0, a12.rows);
    const Block l21 = slot.l.rows_from(a12.rows);

    slot.swaps.apply(team_, lane, a_.part(a_.rows_from(0), columns), buffer);
    lane.trsm(Side::left, Uplo::lower, Diag::unit, l11, a12);
    const Block u12 = team_.share(lane, a_.down_column(), a_.rows.owner(panel.begin), a12,
                                  panel.size(), a12.cols, buffer);
    lane.gemm(-1, l21, u12, 1, a_.part(a_.rows_from(panel.end), columns));
  }

  /// Gives each block column of L the swaps of all later panels at once. Leaving them until now
  /// keeps a finished panel unchanged while it is in use, and moves each row once.
  void swap_left_of_panels(Ferry& ferry) {
    std::vector<Range> panels = panels_of(a_);
    std::ranges::reverse(panels);
    for (const Range panel : panels) {
      left_swaps_.permute(a_.columns(panel), destinations_, panel.end);
      ferry.return_panel(panel, team_.panel_lane().record());
      destinations_.prepend(pivots_of(panel), panel.begin);
    }
  }

  std::vector<Index> take_pivots() { return std::move(pivots_); }

 private:
  struct Slot {
    PanelSwaps swaps;
    Block buffer;
    Block l{};  ///< The panel's rows that match this rank's, from the diagonal down.
  };

  std::span<Index> pivots_of(Range panel) {
    return std::span(pivots_).subspan(panel.begin, panel.size());
  }

  Team& team_;
  View a_;
  std::unique_ptr<LuPanel> panel_;
  std::vector<Index> pivots_;
  Destinations destinations_;
  RowPermuter left_swaps_;
  std::vector<Slot> slots_;
  PerLane<Block> buffers_;
};

/// Collective. With no room to gather a panel, it changes the plan to one that needs none.
LuStages make_stages(Team& team, Workspace& workspace, const View& a, Plan& plan) {
  try {
    return agree_on(team.everyone(), [&] { return LuStages(team, workspace, a, plan); });
  } catch (const OutOfMemory&) {
    if (plan.pivoting != Pivoting::partial || a.rows.ranks == 1 || plan.column_by_column) throw;
  }
  workspace.clear();
  plan.column_by_column = true;
  if (plan.backend == Backend::cuda) plan.panel = PanelPlacement::device;
  return make_stages(team, workspace, a, plan);
}

}  // namespace

void factor_lu(Runtime& runtime, Factors& factors, Ferry& ferry, const FactorOptions& options) {
  const View& a = factors.view();
  Team& team = runtime.team_for(a);
  Workspace workspace = team.workspace();
  LuStages stages = make_stages(team, workspace, a, factors.plan);
  sweep(team, a, stages, ferry, Method::lu, options);
  if (team.is_member()) stages.swap_left_of_panels(ferry);
  team.settle();
  factors.pivots = stages.take_pivots();
  runtime.comm().broadcast(std::span(factors.pivots), a.grid->ranks.front());
}

}  // namespace rubato::dist
