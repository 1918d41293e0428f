#include "dist/eigen/preparation.hpp"

#include "dist/matrix/norms.hpp"
#include "dist/matrix/redistribute.hpp"
#include "dist/team/agreement.hpp"

namespace rubato::dist {

namespace {

void mirror_between_blocks(Runtime& runtime, const View& a, Uplo from, Range range) {
  const Index cut = middle_edge_of(a.cols, range);
  if (cut == range.end) return;
  const View below = a.sub({cut, range.end}, {range.begin, cut});
  const View above = a.sub({range.begin, cut}, {cut, range.end});
  const bool is_lower = from == Uplo::lower;
  redistribute(runtime, (is_lower ? below : above).adjoint(), is_lower ? above : below);
  mirror_between_blocks(runtime, a, from, {range.begin, cut});
  mirror_between_blocks(runtime, a, from, {cut, range.end});
}

}  // namespace

void mirror(Runtime& runtime, const View& a, Uplo from) {
  mirror_between_blocks(runtime, a, from, a.all_cols());
  Team& team = runtime.backend_team(a);
  for (const Range block : own_blocks_of(a.cols, a.all_cols()))
    team.panel_lane().submit(local::Mirror{from, a.part(block, block)});
  team.settle();
}

std::optional<double> normalize(Runtime& runtime, const View& a) {
  const double largest = norm(runtime, Norm::max, a);
  if (!std::isfinite(largest)) return {};
  const double factor =
      local::with_real(a.type(), [&]<class R>(R) -> double { return local::lift_for<R>(largest); });
  Team& team = runtime.backend_team(a);
  if (team.is_member())
    team.panel_lane().gemm(0, a.local.col_range(0, 0), a.local.row_range(0, 0), factor, a.local);
  team.settle();
  return factor;
}

void require_triangles_agree(Runtime& runtime, const View& a) {
  const double tolerance = 64 * epsilon_of(a.type());
  Team& team = runtime.backend_team(a);
  Workspace workspace = team.workspace();
  const Index width = std::min(a.cols.block, a.local.cols);
  Block strip, identity;
  agree_on(runtime.comm(), [&] {
    strip = workspace.on_device(a.type(), a.local.rows, width);
    identity = workspace.on_device(a.type(), width, width);
  });
  for (const Range columns : pieces_of(a.all_cols(), a.cols.block * a.cols.ranks)) {
    const View part = a.sub(a.rows_from(columns.begin), columns);
    View difference = part;
    difference.local = strip.shaped_like(part.local);
    redistribute(runtime, a.sub(columns, a.rows_from(columns.begin)).adjoint(), difference);
    if (team.is_member()) {
      const Block ones = identity.shaped(part.local.cols, part.local.cols);
      team.panel_lane().fill(ones, 0);
      team.panel_lane().fill(ones.diagonal(), 1);
      team.panel_lane().gemm(-1, part.local, ones, 1, difference.local);
    }
    team.settle();
    const std::vector<double> gaps = column_measures(runtime, difference, local::Measure::max);
    const auto bad = std::ranges::find_if(gaps, [&](double gap) { return gap > tolerance; });
    const bool is_complex = has_imaginary_part(a.type());
    require(bad == gaps.end(), "the matrix is not ", is_complex ? "Hermitian" : "symmetric",
            ": column ", columns.begin + (bad - gaps.begin()) + 1, " is not ",
            is_complex ? "the conjugate of" : "equal to", " that row");
  }
}

}  // namespace rubato::dist
