#include "dist/qr_panel.hpp"

#include <numeric>

#include "dist/sweep.hpp"

namespace rubato::dist {

QrPanel::Tree::Tree(Team& team, Workspace& workspace, const View& a, Index width)
    : stack(team, workspace, a, std::min((a.rows.ranks + 1) * width, a.rows.size), width, width),
      block_factor(workspace, a.type(), width),
      piece(workspace.on_device(a.type(), 2 * width, width)),
      leaf_tau(workspace.on_device(a.type(), width)) {
  for (Block* square : {&t, &product, &weights})
    *square = workspace.on_device(a.type(), width, width);
}

QrPanel::QrPanel(Team& team, Workspace& workspace, const View& a, PanelPlacement placement)
    : team_(&team), a_(a), solver_(workspace, placement == PanelPlacement::host, shapes()) {
  if (a.rows.ranks > 1) tree_.emplace(team, workspace, a, widest_panel(a));
  if (placement == PanelPlacement::device) fast_.emplace(team, workspace, a);
}

void QrPanel::factor(Lane& lane, Range panel, const Block& tau, const Block& spare) {
  // A panel near to square is seldom well enough conditioned to be worth the try.
  const bool is_tall = a_.rows.size - panel.begin >= 2 * panel.size();
  if (fast_ && is_tall && fast_->try_to_factor(lane, panel, tau, spare)) return;
  if (!a_.cols.is_mine(panel.begin)) return;
  if (tree_) return factor_across_ranks(lane, panel, tau, spare);
  const Block mine = a_.part(a_.rows_from(panel.begin), panel);
  const Block columns = mine.transposed ? spare.shaped(mine.rows, mine.cols) : mine;
  lane.copy(mine, columns);
  solver_.run(lane, local::Geqrf{columns, tau});
  lane.copy(columns, mine);
}

void QrPanel::factor_across_ranks(Lane& lane, Range panel, const Block& tau, const Block& spare) {
  Tree& tree = *tree_;
  const Index width = panel.size();
  const int root = a_.rows.owner(panel.begin);
  const Block top = a_.part(panel, panel);
  const Block below = a_.part(a_.rows_from(panel.end), panel);
  const Index count = std::min(below.rows, width);
  const Block leaf = spare.shaped(below.rows, width);
  const Block leaf_tau = tree.leaf_tau.row_range(0, count);
  const Block piece = tree.piece.shaped(top.rows + count, width);
  const Block reduced = piece.rows_from(top.rows);

  lane.copy(below, leaf);
  solver_.run(lane, local::Geqrf{leaf, leaf_tau});
  lane.copy(top, piece.row_range(0, top.rows));
  lane.copy(leaf.row_range(0, count), reduced);
  lane.fill(reduced, 0, local::Part::strictly_lower);

  const Block stack = tree.stack.gather(lane, piece, root, piece_heights(panel));
  if (a_.rows.me == root) solver_.run(lane, local::Geqrf{stack, tau});
  tree.stack.scatter(lane, stack, piece);
  team_->broadcast(lane, a_.down_column(), tau, root);

  lane.copy(piece.row_range(0, top.rows), top);
  map_back(lane, leaf, leaf_tau, reduced, below);
}

/// result = Q [reduced; 0], for the Q of a leaf, whose R is lost.
void QrPanel::map_back(Lane& lane, const Block& leaf, const Block& tau, const Block& reduced,
                       const Block& result) const {
  const Tree& tree = *tree_;
  const Index count = tau.rows;
  const Block v = leaf.col_range(0, count);
  const Block t = tree.t.shaped(count, count);
  const Block product = tree.product.shaped(count, reduced.cols);
  const Block weights = tree.weights.shaped(count, reduced.cols);
  expose_reflectors(lane, v.row_range(0, count));
  tree.block_factor.form(lane, tree.block_factor.gram(lane, v), tau, t);
  lane.gemm(1, v.row_range(0, count).adjoint(), reduced, 0, product);
  lane.gemm(1, t, product, 0, weights);
  lane.copy(reduced, result.row_range(0, count));
  lane.fill(result.rows_from(count), 0);
  lane.gemm(-1, v, weights, 1, result);
}

std::vector<Index> QrPanel::piece_heights(Range panel) const {
  std::vector<Index> heights = held_by_each(a_.rows, a_.rows_from(panel.end));
  for (Index& height : heights) height = std::min(height, panel.size());
  heights[a_.rows.owner(panel.begin)] += panel.size();
  return heights;
}

std::vector<local::Operation> QrPanel::shapes() const {
  std::vector<local::Operation> shapes;
  for (const Range panel : panels_of(a_)) {
    if (!a_.cols.is_mine(panel.begin)) continue;
    const auto add = [&](Index rows) {
      shapes.emplace_back(local::Geqrf{local::shape_only(a_.type(), rows, panel.size()),
                                       local::shape_only(a_.type(), panel.size(), 1)});
    };
    if (a_.rows.ranks == 1) {
      add(a_.rows.size - panel.begin);
    } else {
      const std::vector<Index> heights = piece_heights(panel);
      add(std::accumulate(heights.begin(), heights.end(), Index{0}));
      add(local_count(a_.rows, a_.rows_from(panel.end)));
    }
  }
  return shapes;
}

}  // namespace rubato::dist
