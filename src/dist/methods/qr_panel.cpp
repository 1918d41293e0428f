#include "dist/methods/qr_panel.hpp"

#include <numeric>

#include "dist/sweep/sweep.hpp"

namespace rubato::dist {

namespace {

Index inner_block(const PanelSetup& setup) {
  return std::min(setup.executor.tuning().block.most / 4, widest_panel(setup.a));
}

/// Returns the shape of this rank's part of A21 for each panel.
std::vector<Block> leaf_shapes(const View& a, std::span<const Range> panels) {
  std::vector<Block> shapes;
  for (const Range panel : panels) {
    const Block below = a.part(a.rows_from(panel.end), panel);
    shapes.push_back(local::shape_only(a.type(), below.rows, below.cols));
  }
  return shapes;
}

}  // namespace

QrPanel::Tsqr::Tsqr(const PanelSetup& setup)
    : stack(setup.executor, setup.workspace, setup.a,
            std::min((setup.a.rows.ranks + 1) * widest_panel(setup.a), setup.a.rows.size),
            widest_panel(setup.a), widest_panel(setup.a)),
      leaves(setup.workspace, setup.has_host_panels(), inner_block(setup),
             leaf_shapes(setup.a, setup.panels)),
      piece(setup.workspace.on_device(setup.a.type(), 2 * widest_panel(setup.a),
                                      widest_panel(setup.a))),
      t(setup.workspace.on_device(setup.a.type(), inner_block(setup), widest_panel(setup.a))) {}

QrPanel::QrPanel(const PanelSetup& setup)
    : executor_(&setup.executor),
      a_(setup.a),
      runner_(setup.workspace, setup.has_host_panels(), shapes(setup.panels)) {
  if (a_.rows.ranks > 1) tsqr_.emplace(setup);
  if (!setup.has_host_panels())
    cholesky_qr_.emplace(setup.executor, setup.workspace, a_, setup.panels);
}

void QrPanel::factor(Lane& lane, const QrTask& task) {
  task_ = task;
  if (cholesky_qr_ && suits_cholesky_qr()) return cholesky_qr_->attempt(lane, task);
  factor_local_rows(lane);
}

void QrPanel::finish_panel(Lane& lane) {
  if (cholesky_qr_ && suits_cholesky_qr()) {
    if (cholesky_qr_->finish_panel(lane, task_)) return;
    factor_local_rows(lane);
  }
  if (tsqr_ && a_.cols.is_mine(task_.panel.begin)) combine_leaves(lane, *tsqr_);
}

/// A nearly square panel is seldom conditioned well enough for CholeskyQr to be worth trying. A
/// small one on a single rank is factored sooner than CholeskyQr's many kernels are launched.
bool QrPanel::suits_cholesky_qr() const {
  const Index rows = a_.rows.size - task_.panel.begin;
  const Index columns = task_.panel.size();
  const local::Tuning& tuning = executor_->tuning();
  const bool is_small = rows <= tuning.small_panel_rows && columns <= tuning.small_panel_columns;
  return rows >= 2 * columns && (tsqr_ || !is_small);
}

Block QrPanel::leaf() const {
  return task_.spare.shaped(local_count(a_.rows, a_.rows_from(task_.panel.end)),
                            task_.panel.size());
}

/// Factors the whole panel on a single process row, and otherwise this rank's leaf: A21_r
/// = Q_r R_r.
void QrPanel::factor_local_rows(Lane& lane) {
  const Range panel = task_.panel;
  if (!a_.cols.is_mine(panel.begin)) return;
  if (tsqr_) {
    lane.copy(a_.part(a_.rows_from(panel.end), panel), leaf());
    return tsqr_->leaves.factor(lane, leaf(), tsqr_->leaves.shape_t(tsqr_->t, leaf()));
  }
  const Block mine = a_.part(a_.rows_from(panel.begin), panel);
  const Block columns = mine.transposed ? task_.spare.shaped(mine.rows, mine.cols) : mine;
  lane.copy(mine, columns);
  runner_.run(lane, local::Geqrf{columns, task_.tau});
  lane.copy(columns, mine);
}

void QrPanel::combine_leaves(Lane& lane, Tsqr& tsqr) {
  const Range panel = task_.panel;
  const int root = a_.rows.owner(panel.begin);
  const Block a11 = a_.part(panel, panel);
  const Block below = a_.part(a_.rows_from(panel.end), panel);
  const Index count = std::min(below.rows, panel.size());
  const Block piece = tsqr.piece.shaped(a11.rows + count, panel.size());
  const Block triangle = piece.rows_from(a11.rows);

  // piece = [A11; R_r]. A11 is empty except on the root.
  lane.copy(a11, piece.row_range(0, a11.rows));
  lane.copy(leaf().row_range(0, count), triangle);
  lane.fill(triangle, 0, local::Part::strictly_lower);

  // Factor [A11; R_0; R_1; ...] on the root. Each rank gets W_r back in place of R_r.
  const Block stack = tsqr.stack.gather(lane, piece, root, piece_heights(panel));
  if (a_.rows.me == root) runner_.run(lane, local::Geqrf{stack, task_.tau});
  tsqr.stack.scatter(lane, stack, piece);
  executor_->broadcast(lane, a_.down_column(), task_.tau, root);

  // A11 gets R and V1, and A21_r gets V2_r = Q_r [W_r; 0]. W_r is zero wherever R_r was.
  lane.copy(piece.row_range(0, a11.rows), a11);
  lane.copy(triangle, below.row_range(0, count));
  tsqr.leaves.multiply_by_q(lane, leaf(), tsqr.leaves.shape_t(tsqr.t, leaf()), below);
}

std::vector<Index> QrPanel::piece_heights(Range panel) const {
  std::vector<Index> heights = local_count_per_rank(a_.rows, a_.rows_from(panel.end));
  for (Index& height : heights) height = std::min(height, panel.size());
  heights[a_.rows.owner(panel.begin)] += panel.size();
  return heights;
}

/// Lists the GEQRF calls, so that the runner can size its workspace.
std::vector<local::Operation> QrPanel::shapes(std::span<const Range> panels) const {
  std::vector<local::Operation> shapes;
  for (const Range panel : panels) {
    if (!a_.cols.is_mine(panel.begin)) continue;
    const std::vector<Index> heights = piece_heights(panel);
    const Index rows = a_.rows.ranks == 1
                           ? a_.rows.size - panel.begin
                           : std::accumulate(heights.begin(), heights.end(), Index{0});
    shapes.emplace_back(local::Geqrf{local::shape_only(a_.type(), rows, panel.size()),
                                     local::shape_only(a_.type(), panel.size(), 1)});
  }
  return shapes;
}

}  // namespace rubato::dist
