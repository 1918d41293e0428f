#include "dist/cholesky_qr.hpp"

#include <cmath>

#include "dist/sweep.hpp"
#include "local/cpu/kernels.hpp"

namespace rubato::dist {

namespace {

using local::Magnitudes;
using local::Measure;
using local::Part;

/// From the identity, in the Frobenius norm. It keeps the condition of Q under the root of 3.
constexpr double largest_gram_distance = 0.5;

/// Of a column of inv(U). A random panel has about 1.
constexpr double largest_inverse_norm = 4;

std::vector<local::Operation> shapes(const View& a, const Block& info) {
  std::vector<local::Operation> shapes;
  for (const Range panel : panels_of(a)) {
    const Block gram = local::shape_only(a.type(), panel.size(), panel.size());
    shapes.emplace_back(local::Potrf{Uplo::lower, gram, info});
  }
  return shapes;
}

}  // namespace

CholeskyQr::CholeskyQr(Team& team, Workspace& workspace, const View& a)
    : team_(&team),
      a_(a),
      info_(workspace.on_device(Type::index, 1)),
      solver_(workspace, false, shapes(a, info_)),
      squares_(workspace.on_device(Type::d, 2 * widest_panel(a))),
      diagonal_(workspace.on_device(a.type(), widest_panel(a))),
      host_squares_(workspace.on_host(Type::d, squares_.rows)),
      host_diagonal_(workspace.on_host(a.type(), diagonal_.rows)) {
  for (Block* square : {&l1_, &l2_, &r_}) {
    *square = workspace.on_device(a.type(), widest_panel(a), widest_panel(a));
  }
}

bool CholeskyQr::try_to_factor(Lane& lane, Range panel, const Block& tau, const Block& spare) {
  const int root = a_.rows.owner(panel.begin);
  const bool in_column = a_.cols.is_mine(panel.begin);
  const Block mine = a_.part(a_.rows_from(panel.begin), panel);
  const Block top = a_.part(panel, panel);
  const Block q = spare.shaped(mine.rows, mine.cols);
  const Block l1 = l1_.shaped(panel.size(), panel.size());
  const Block l2 = l2_.shaped(panel.size(), panel.size());

  // Only the root factors a Gram matrix: ranks that rounded differently would not share one R.
  Index accepted = 0;
  if (in_column) {
    lane.copy(mine, q);
    sum_gram(lane, q, l1);
    if (!top.empty()) cholesky(lane, l1);
    team_->broadcast(lane, a_.down_column(), l1, root);
    lane.trsm(Side::right, Uplo::upper, Diag::non_unit, l1.adjoint(), q);
    sum_gram(lane, q, l2);
    if (!top.empty() && reconstruct(lane, q.row_range(0, top.rows), l1, l2, tau)) accepted = 1;
  }
  team_->broadcast_now({&accepted, 1}, a_.rank_at(root, a_.cols.owner(panel.begin)));
  if (accepted != 0 && in_column) {
    team_->broadcast(lane, a_.down_column(), l1, root);
    team_->broadcast(lane, a_.down_column(), tau, root);
    lane.copy(q.row_range(0, top.rows), top);
    lane.gemm(1, q.rows_from(top.rows), l1, 0, mine.rows_from(top.rows));
  }
  return accepted != 0;
}

void CholeskyQr::sum_gram(Lane& lane, const Block& q, const Block& gram) const {
  lane.gemm(1, q.adjoint(), q, 0, gram);
  team_->sum(lane, a_.down_column(), gram);
}

/// A breakdown leaves some triangle all the same, and the second Gram matrix judges it.
void CholeskyQr::cholesky(Lane& lane, const Block& gram) const {
  solver_.run(lane, local::Potrf{Uplo::lower, gram, info_});
  lane.fill(gram, 0, Part::strictly_upper);
}

bool CholeskyQr::reconstruct(Lane& lane, const Block& top, const Block& l1, const Block& l2,
                             const Block& tau) {
  const Index n = top.rows;
  const Block r = r_.shaped(n, n);
  lane.fill(squares_, 0);
  lane.submit(Magnitudes{Measure::squares, Part::strictly_lower, l2, squares_.row_range(0, n)});
  lane.copy(l2.diagonal().t(), diagonal_.row_range(0, n));

  cholesky(lane, l2);
  lane.trsm(Side::right, Uplo::upper, Diag::non_unit, l2.adjoint(), top);
  lane.gemm(1, l2.adjoint(), l1.adjoint(), 0, r);
  lane.submit(local::Reconstruct{top, r, tau});

  // Below the top, V = Q inv(R2) inv(U).
  lane.fill(l1, 0);
  lane.fill(l1.diagonal(), 1);
  lane.trsm(Side::left, Uplo::upper, Diag::non_unit, r, l1);
  lane.submit(Magnitudes{Measure::squares, Part::upper, l1, squares_.row_range(n, 2 * n)});
  lane.copy(squares_, host_squares_);
  lane.copy(diagonal_.row_range(0, n), host_diagonal_.row_range(0, n));
  const Event measured = lane.record();
  lane.trsm(Side::left, Uplo::upper, Diag::non_unit, l2.adjoint(), l1);

  team_->scheduler().wait(measured, "the panel has been measured");
  const std::span<const double> squares = team_->scheduler().on_host<const double>(host_squares_);
  double distance = 0;
  for (Index j = 0; j < n; ++j) {
    if (!(std::sqrt(squares[n + j]) < largest_inverse_norm)) return false;
    distance += 2 * squares[j] + std::norm(local::cpu::entry(host_diagonal_, j, 0) - 1.0);
  }
  return std::sqrt(distance) < largest_gram_distance;
}

}  // namespace rubato::dist
