// P A = L U.
#include "dist/late_swaps.hpp"
#include "dist/lu_panel.hpp"
#include "dist/panel_swaps.hpp"
#include "dist/sweep.hpp"

namespace rubato::dist {

namespace {

std::unique_ptr<LuPanel> make_panel(const StageSetup& setup) {
  const Plan& plan = setup.factors.plan;
  if (plan.pivoting == Pivoting::none) return make_unpivoted_panel(setup);
  if (plan.pivoting == Pivoting::tournament) return make_tournament_panel(setup);
  return plan.column_by_column ? make_columnwise_panel(setup) : make_gathered_panel(setup);
}

class LuStages : public Stages {
 public:
  explicit LuStages(const StageSetup& setup)
      : team_(setup.team),
        ferry_(setup.ferry),
        a_(setup.a),
        factors_(setup.factors),
        panel_(make_panel(setup)),
        late_swaps_(setup) {
    Workspace& workspace = setup.workspace;
    const Index width = widest_panel(a_);
    const Index height = a_.cols.ranks > 1 || a_.is_folded() ? a_.local.rows : 0;
    for (Block& room : rooms_) {
      room = workspace.on_device(a_.type(), height, width);
      slots_.push_back({PanelSwaps(workspace, a_)});
    }
    // A lane's buffer takes the rows being swapped, and then U.
    const Index rows = a_.rows.ranks > 1 ? std::max(slots_[0].swaps.buffer_rows(), width) : 0;
    for (int lane = 0; lane < Scheduler::lane_count; ++lane) {
      buffers_[lane] = workspace.on_device(a_.type(), rows, widest_update(team_, a_)[lane]);
    }
  }

  void factor(Lane& lane, const Step& step) override { panel_->factor(lane, step.panel); }

  void conclude(Lane& lane, const Step& step) override {
    panel_->conclude(lane, step.panel, pivots_of(step.panel));
  }

  void share(Lane& lane, const Step& step) override {
    const Range panel = step.panel;
    const Block& room = rooms_[step.slot];
    const Block l = ferry_.feed().bring(lane, a_.rows_from(panel.begin), panel, room);
    Slot& slot = slots_[step.slot];
    slot.l = team_.share(lane, a_.along_row(), a_.cols.owner(panel.begin), l, l.rows, panel.size(),
                         room);

    const bool has_swaps = panel.begin >= factors_.resumed_from.value_or(0);
    slot.swaps.plan(lane, has_swaps ? pivots_of(panel) : std::span<Index>(), panel.begin);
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

  /// A checkpoint's panels may be other than ours. With their swaps made everywhere, that is moot.
  void resume() override { late_swaps_.make(rooms_); }
  void finish() override { late_swaps_.make(rooms_); }

  void publish() override {
    team_.everyone().broadcast(std::span(factors_.pivots), a_.grid->ranks.front());
  }

 private:
  struct Slot {
    PanelSwaps swaps;
    Block l{};  ///< The panel's rows that match this rank's, from the diagonal down.
  };

  std::span<Index> pivots_of(Range panel) {
    return std::span(factors_.pivots).subspan(panel.begin, panel.size());
  }

  Team& team_;
  Ferry& ferry_;
  View a_;
  Factors& factors_;
  std::unique_ptr<LuPanel> panel_;
  LateSwaps late_swaps_;
  PerSlot<Block> rooms_;
  std::vector<Slot> slots_;
  PerLane<Block> buffers_;
};

}  // namespace

std::unique_ptr<Stages> make_lu_stages(const StageSetup& setup) {
  return std::make_unique<LuStages>(setup);
}

}  // namespace rubato::dist
