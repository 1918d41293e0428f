#include "dist/qr_panel.hpp"

#include <numeric>

#include "dist/sweep.hpp"

namespace rubato::dist {

namespace {

void copy_triangle(Lane& lane, const Block& factored, const Block& r) {
  lane.copy(factored.row_range(0, r.rows), r);
  lane.fill(r, 0, local::Part::strictly_lower);
}

Index tallest_stack(const View& a, Index width) {
  return std::min(a.rows.ranks * width, a.rows.size);
}

}  // namespace

QrPanel::Tree::Tree(Team& team, Workspace& workspace, const View& a, Index width)
    : stack(team, workspace, a, tallest_stack(a, width), width, width),
      block_factor(workspace, a.type(), width),
      leaf(workspace.on_device(a.type(), a.local.rows, width)),
      leaf_tau(workspace.on_device(a.type(), width)),
      stack_tau(workspace.on_device(a.type(), width)),
      stack_q(workspace.on_device(a.type(), tallest_stack(a, width), width)) {
  for (Block* square : {&r, &seed, &t, &product, &weights}) {
    *square = workspace.on_device(a.type(), width, width);
  }
}

QrPanel::QrPanel(Team& team, Workspace& workspace, const View& a, PanelPlacement placement)
    : team_(&team), a_(a), solver_(workspace, placement == PanelPlacement::host, shapes()) {
  if (a.rows.ranks > 1) tree_.emplace(team, workspace, a, widest_panel(a));
}

void QrPanel::factor(Lane& lane, Range panel, const Block& tau, const Block& spare) {
  if (!a_.cols.is_mine(panel.begin)) return;
  const Block mine = a_.part(a_.rows_from(panel.begin), panel);
  const Block result = tree_ || mine.transposed ? spare.shaped(mine.rows, mine.cols) : mine;
  if (tree_) {
    factor_across_ranks(lane, panel, tau, result);
  } else {
    lane.copy(mine, result);
    solver_.run(lane, local::Geqrf{result, tau});
  }
  lane.copy(result, mine);
}

void QrPanel::factor_across_ranks(Lane& lane, Range panel, const Block& tau, const Block& q) {
  Tree& tree = *tree_;
  const Index width = panel.size();
  const int root = a_.rows.owner(panel.begin);
  const bool is_root = a_.rows.me == root;
  const Index height = std::min(q.rows, width);

  // Up the tree: A = Q R.
  const Block leaf = tree.leaf.shaped(q.rows, width);
  const Block leaf_tau = tree.leaf_tau.row_range(0, height);
  const Block seed = tree.seed.shaped(height, width);
  lane.copy(a_.part(a_.rows_from(panel.begin), panel), leaf);
  solver_.run(lane, local::Geqrf{leaf, leaf_tau});
  copy_triangle(lane, leaf, seed);
  const Block stack = tree.stack.gather(lane, seed, root, triangle_heights(panel));
  const Block stack_q = tree.stack_q.shaped(stack.rows, width);
  const Block r = tree.r.shaped(width, width);
  if (is_root) {
    const Block stack_tau = tree.stack_tau.row_range(0, width);
    solver_.run(lane, local::Geqrf{stack, stack_tau});
    copy_triangle(lane, stack, r);
    lane.fill(seed, 0);
    lane.fill(seed.diagonal(), 1);
    multiply_by_q(lane, stack, stack_tau, seed, stack_q);
  }

  // Down again, forming Q.
  tree.stack.scatter(lane, stack_q, seed);
  multiply_by_q(lane, leaf, leaf_tau, seed, q);

  // Q - S = V U gives the reflectors V.
  if (is_root) lane.submit(local::Reconstruct{q.row_range(0, width), r, tau});
  team_->broadcast(lane, a_.down_column(), r, root);
  team_->broadcast(lane, a_.down_column(), tau, root);
  lane.trsm(Side::right, Uplo::upper, Diag::non_unit, r, q.rows_from(is_root ? width : 0));
}

/// result = Q [seed; 0], for the Q of a local factorization, whose R is lost.
void QrPanel::multiply_by_q(Lane& lane, const Block& factored, const Block& tau, const Block& seed,
                            const Block& result) const {
  const Tree& tree = *tree_;
  const Index count = tau.rows;
  const Block v = factored.col_range(0, count);
  const Block t = tree.t.shaped(count, count);
  const Block product = tree.product.shaped(count, seed.cols);
  const Block weights = tree.weights.shaped(count, seed.cols);
  expose_reflectors(lane, v.row_range(0, count));
  tree.block_factor.form(lane, tree.block_factor.gram(lane, v), tau, t);
  lane.gemm(1, v.row_range(0, count).adjoint(), seed, 0, product);
  lane.gemm(1, t, product, 0, weights);
  lane.copy(seed, result.row_range(0, count));
  lane.fill(result.rows_from(count), 0);
  lane.gemm(-1, v, weights, 1, result);
}

std::vector<Index> QrPanel::triangle_heights(Range panel) const {
  std::vector<Index> heights = held_by_each(a_.rows, a_.rows_from(panel.begin));
  for (Index& height : heights) height = std::min(height, panel.size());
  return heights;
}

std::vector<local::Operation> QrPanel::shapes() const {
  std::vector<local::Operation> shapes;
  for (const Range panel : panels_of(a_)) {
    if (!a_.cols.is_mine(panel.begin)) continue;
    const std::vector<Index> heights = triangle_heights(panel);
    for (const Index rows : {local_count(a_.rows, a_.rows_from(panel.begin)),
                             std::accumulate(heights.begin(), heights.end(), Index{0})}) {
      shapes.emplace_back(local::Geqrf{local::shape_only(a_.type(), rows, panel.size()),
                                       local::shape_only(a_.type(), panel.size(), 1)});
    }
  }
  return shapes;
}

}  // namespace rubato::dist
