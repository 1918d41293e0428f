// LU with partial pivoting of a panel that is spread down a grid column.
#pragma once

#include <optional>

#include "dist/row_stack.hpp"
#include "local/panel_solver.hpp"

namespace rubato::dist {

/// The panel is gathered on the rank that holds its diagonal block, so that finding the pivots
/// takes no message for each column.
class LuPanel {
 public:
  LuPanel(Team& team, Workspace& workspace, const View& a, PanelPlacement placement);

  void factor(Lane& lane, Range panel);

  /// Waits for the last `factor`, and gives all members its pivots as rows of A, from 1.
  void share_pivots(Range panel, std::span<Index> pivots);

 private:
  std::vector<local::Operation> shapes() const;
  Index row_of_a(Range panel, Index stacked_row) const;

  Team* team_;
  View a_;
  Block pivots_;
  Block host_pivots_;
  local::PanelSolver solver_;
  std::optional<RowStack> stack_;  ///< Not needed for whole, contiguous columns.
  Event pivots_on_host_;
};

}  // namespace rubato::dist
