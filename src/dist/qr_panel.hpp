// Householder QR of a panel that is spread down a grid column.
#pragma once

#include <optional>

#include "dist/reflectors.hpp"
#include "dist/row_stack.hpp"
#include "local/panel_solver.hpp"

namespace rubato::dist {

/// Across ranks it is TSQR: each factors its own rows, and one factors the stack of their R. The
/// reflectors of the whole are then reconstructed from Q, so only triangles travel.
class QrPanel {
 public:
  QrPanel(Team& team, Workspace& workspace, const View& a, PanelPlacement placement);

  /// The ranks of the panel's column get `tau`. `spare` is a buffer as large as their rows of it.
  void factor(Lane& lane, Range panel, const Block& tau, const Block& spare);

 private:
  /// What only TSQR needs.
  struct Tree {
    Tree(Team& team, Workspace& workspace, const View& a, Index width);

    RowStack stack;
    BlockFactor block_factor;
    Block leaf, leaf_tau, stack_tau, stack_q, r, seed, t, product, weights;
  };

  std::vector<local::Operation> shapes() const;
  std::vector<Index> triangle_heights(Range panel) const;
  void factor_across_ranks(Lane& lane, Range panel, const Block& tau, const Block& q);
  void multiply_by_q(Lane& lane, const Block& factored, const Block& tau, const Block& seed,
                     const Block& result) const;

  Team* team_;
  View a_;
  local::PanelSolver solver_;
  std::optional<Tree> tree_;
};

}  // namespace rubato::dist
