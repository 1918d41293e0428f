// A complete orthogonal decomposition: A P = Q [S; 0] for R's first rows S, and S^T = Z [T; 0].
#include "dist/solve/least_norm.hpp"

#include "dist/driver/factoring.hpp"
#include "dist/matrix/narrowing.hpp"
#include "dist/matrix/redistribute.hpp"
#include "dist/matrix/row_permutation.hpp"
#include "dist/matrix/strips.hpp"
#include "dist/methods/reflect.hpp"
#include "dist/solve/solve.hpp"
#include "dist/team/agreement.hpp"

namespace rubato::dist {

namespace {

/// On the host if the GPU has no room, from where it is factored out of core.
Working allocate_where_possible(Runtime& runtime, View shape) {
  try {
    return allocate(runtime, shape);
  } catch (const OutOfMemory&) {
    if (!shape.local.on_device()) throw;
  }
  shape.local.memory = Memory::host;
  return allocate(runtime, shape);
}

std::shared_ptr<Factors> factor_row_space(Runtime& runtime, const Factors& qrcp) {
  const Range top{0, qrcp.search.rank};
  const View rows = qrcp.view().sub(top, qrcp.view().all_cols());
  const Working copy = allocate_where_possible(runtime, rows);
  const View& s = copy.view;
  redistribute(runtime, rows, s);
  Team& solo = runtime.solo(s.local.on_device());
  for (const Range block : blocks_of(s.cols, top)) {
    solo.panel_lane().fill(s.part(block, block), 0, local::Part::strictly_lower);
    solo.panel_lane().fill(s.part({block.end, top.end}, block), 0);
  }
  solo.settle();
  auto factors =
      std::make_shared<Factors>(factor(runtime, Method::qr, s.t(), Uplo::lower, {}, nullptr));
  if (!factors->plan.copied) factors->working.copy = copy.copy;
  return factors;
}

/// Y = P Y
void undo_pivoting(Runtime& runtime, const Factors& qrcp, const View& y) {
  Team& team = runtime.team_for(y);
  Workspace workspace = team.workspace();
  std::optional<RowPermuter> permuter;
  std::optional<Destinations> destinations;
  agree_on(runtime.comm(), [&] {
    permuter.emplace(team, workspace, y, y.cols.size);
    destinations.emplace(workspace, y.rows).prepend_inverse(qrcp.pivots, 0);
  });
  if (team.is_member()) permuter->permute(y.local, *destinations, 0);
  team.settle();
}

void solve_columns(Runtime& runtime, const Factors& qrcp, const View& b, const View& x) {
  const View& a = qrcp.view();
  const Factors kept = first_columns(qrcp, qrcp.search.rank);
  const Working y = allocate(runtime, shape_on(*a.grid, a.type(), x.rows.size, x.cols.size,
                                               a.cols.block, runtime.backend_memory()));
  if (qrcp.search.row_space) {
    const Working reflected = allocate_beside(runtime, a, b.cols.size);
    redistribute(runtime, b, reflected.view);
    reflect(runtime, kept, true, reflected.view);
    solve_by_qr(runtime, *qrcp.search.row_space, Op::transpose,
                reflected.view.sub({0, qrcp.search.rank}, b.all_cols()), y.view);
  } else if (qrcp.search.rank > 0) {
    solve_by_qr(runtime, kept, Op::none, b, y.view);
  } else {
    set_to_zero(runtime, y.view);
  }
  undo_pivoting(runtime, qrcp, y.view);
  redistribute(runtime, y.view, x);
}

}  // namespace

void solve_by_qrcp(Runtime& runtime, Factors& qrcp, const View& b, const View& x) {
  RankSearch& search = qrcp.search;
  if (search.rank > 0 && search.rank < x.rows.size && !search.row_space)
    search.row_space = factor_row_space(runtime, qrcp);
  in_pieces_that_fit(b.all_cols(), [&](Range columns) {
    solve_columns(runtime, qrcp, b.columns(columns), x.columns(columns));
  });
}

}  // namespace rubato::dist
