#include "dist/lu_panel.hpp"

#include "dist/sweep.hpp"

namespace rubato::dist {

LuPanel::LuPanel(Team& team, Workspace& workspace, const View& a, PanelPlacement placement)
    : team_(&team),
      a_(a),
      pivots_(workspace.on_device(Type::index, widest_panel(a))),
      host_pivots_(workspace.on_host(Type::index, widest_panel(a))),
      solver_(workspace, placement == PanelPlacement::host, shapes()) {
  if (a.rows.ranks > 1 || a.local.transposed) {
    const Index height = shapes().empty() ? 0 : a.rows.size;
    stack_.emplace(team, workspace, a, height, most_held(a.rows, a.rows.size), widest_panel(a));
  }
}

void LuPanel::factor(Lane& lane, Range panel) {
  if (!a_.cols.is_mine(panel.begin)) return;
  const int root = a_.rows.owner(panel.begin);
  const Range rows = a_.rows_from(panel.begin);
  const Block mine = a_.part(rows, panel);
  const Block whole = stack_ ? stack_->gather(lane, mine, root, held_by_each(a_.rows, rows)) : mine;
  if (a_.rows.me == root) {
    const Block pivots = pivots_.row_range(0, panel.size());
    solver_.run(lane, local::Getrf{whole, pivots});
    lane.copy(pivots, host_pivots_.row_range(0, panel.size()));
    pivots_on_host_ = lane.record();
  }
  if (stack_) stack_->scatter(lane, whole, mine);
}

void LuPanel::share_pivots(Range panel, std::span<Index> pivots) {
  if (!a_.part(panel, panel).empty()) {
    Scheduler& scheduler = team_->scheduler();
    scheduler.wait(pivots_on_host_, "the pivots are on the host");
    const std::span<const Index> found = scheduler.on_host<const Index>(host_pivots_);
    for (Index i = 0; i < panel.size(); ++i) {
      // Pivots size the messages to come, so even a failed rank must give valid ones.
      const bool valid =
          scheduler.is_computing() && found[i] > i && found[i] <= a_.rows.size - panel.begin;
      pivots[i] = row_of_a(panel, valid ? found[i] - 1 : i) + 1;
    }
  }
  team_->broadcast_now(pivots, a_.rank_at(a_.rows.owner(panel.begin), a_.cols.owner(panel.begin)));
}

std::vector<local::Operation> LuPanel::shapes() const {
  std::vector<local::Operation> shapes;
  for (const Range panel : panels_of(a_)) {
    if (a_.part(panel, panel).empty()) continue;
    const Block whole = local::shape_only(a_.type(), a_.rows.size - panel.begin, panel.size());
    shapes.emplace_back(local::Getrf{whole, pivots_});
  }
  return shapes;
}

Index LuPanel::row_of_a(Range panel, Index stacked_row) const {
  for (int rank = a_.rows.owner(panel.begin);; rank = (rank + 1) % a_.rows.ranks) {
    const Axis rows = a_.rows.seen_from(rank);
    const Index height = local_count(rows, a_.rows_from(panel.begin));
    if (stacked_row < height) return rows.global(rows.local(panel.begin) + stacked_row);
    stacked_row -= height;
  }
}

}  // namespace rubato::dist
