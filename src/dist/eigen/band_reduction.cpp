#include "dist/eigen/band_reduction.hpp"

#include "dist/blas/panel_broadcast.hpp"
#include "dist/sweep/sweep_monitor.hpp"

namespace rubato::dist {

BandReduction::BandReduction(GridExecutor& executor, Workspace& workspace, const View& a,
                             const EigenSizes& sizes, const Plan& plan, Arithmetic arithmetic)
    : executor_(executor),
      a_(a),
      sizes_(sizes),
      band_(sizes.diamonds.band),
      below_(sizes.below_band(a)),
      panels_(pieces_of(below_.all_cols(), band_)),
      panel_({executor, workspace, below_, panels_, plan}),
      block_factor_(workspace, a.type(), band_),
      left_(workspace.on_device(a.type(), aligned_rows(a.local.rows), 2 * sizes.depth)),
      right_(workspace.on_device(a.type(), aligned_rows(a.local.cols), 2 * sizes.depth)),
      products_(workspace.on_device(a.type(), left_.rows + right_.rows, band_)),
      packed_(workspace.on_device(a.type(), a.rows.ranks > 1 ? a.local.cols : 0, band_)),
      t_(workspace.on_device(a.type(), band_, band_)),
      small_(workspace.on_device(a.type(), 2 * sizes.depth, band_)),
      multiplier_(
          workspace, a.type(), executor.tuning().emulation, arithmetic,
          {{{a.local.rows, std::min(sizes.strip / a.cols.ranks, a.local.cols), 2 * sizes.depth}}}) {
}

void BandReduction::run(const Block& tau, const Block& diagonals, const StageProgress& progress) {
  const Index n = a_.rows.size;
  const StepLabels label(executor_.scheduler(), nullptr);
  lane().fill(tau, 0);
  Event updated;
  for (Index k = 0; const Range columns : pieces_of(below_.all_cols(), sizes_.depth)) {
    const Range rest{columns.begin, n};
    const Step step{columns,
                    left_.shaped(aligned_rows(local_count(a_.rows, rest)), 2 * columns.size()),
                    right_.shaped(aligned_rows(local_count(a_.cols, rest)), 2 * columns.size())};
    label(Stage::panel, k);
    lane().fill(step.left, 0);
    lane().fill(step.right, 0);
    for (const Range panel : pieces_of(columns, band_))
      reduce_panel(step, panel, tau.row_range(panel));

    // A22 = A22 - L R^H
    label(Stage::update, k++);
    for (const Range strip : strips_from(columns.end)) {
      const Range rows = a_.rows_from(strip.begin);
      multiplier_.gemm(lane(), -1, left_rows(step, step.left, rows),
                       right_rows(step, step.right, strip).adjoint(), 1, a_.part(rows, strip),
                       local::ErrorBound::norms);
    }
    executor_.scheduler().wait(std::exchange(updated, lane().record()), "the lane has drained");
    progress(1 - std::pow(static_cast<double>(rest.size()) / static_cast<double>(n), 3));
  }
  extract_band(diagonals);
  executor_.sum(lane(), a_.along_row(), tau);
}

Block BandReduction::left_rows(const Step& step, const Block& left, Range rows) const {
  return rows_from_first(left, a_.rows, step.columns.begin, rows);
}

Block BandReduction::right_rows(const Step& step, const Block& right, Range cols) const {
  return rows_from_first(right, a_.cols, step.columns.begin, cols);
}

std::vector<Range> BandReduction::strips_from(Index first) const {
  return Slabs{0, sizes_.strip}.over({first, a_.cols.size});
}

/// If the last panel is narrower than the band, some trailing columns must be reflected only from
/// the left. The rows of zeros at the top of V achieve that.
void BandReduction::reduce_panel(const Step& step, Range panel, const Block& tau) {
  const Index width = panel.size();
  const Range earlier{0, 2 * (panel.begin - step.columns.begin)};
  const Range first{earlier.end, earlier.end + width};
  const Range second{first.end, first.end + width};
  // panel = panel - L R^H
  if (const Range rows = a_.rows_from(panel.begin); earlier.size() > 0) {
    lane().gemm(-1, left_rows(step, step.left.col_range(earlier), rows),
                right_rows(step, step.right.col_range(earlier), panel).adjoint(), 1,
                a_.part(rows, panel));
  }
  panel_.factor(lane(), {panel, tau, products_});
  panel_.finish_panel(lane());

  const Block t = t_.shaped(width, width);
  broadcast_reflectors(step, panel, tau, step.left.col_range(first), t);
  transpose(step, step.left.col_range(first), step.right.col_range(second));
  const Block a_v =
      multiply_by_v(step, panel, step.left.col_range(first), step.right.col_range(second));

  // W = X - V (T^H V^H X) / 2, where X = A22 V T.
  const Range rows = a_.rows_from(panel.end);
  const Block v = left_rows(step, step.left.col_range(first), rows);
  const Block w = left_rows(step, step.left.col_range(second), rows);
  const Block vh_x = small_.shaped(width, width);
  const Block th_vh_x = small_.shaped(width, width, vh_x.size());
  lane().gemm(1, a_v, t, 0, w);
  lane().gemm(1, v.adjoint(), w, 0, vh_x);
  executor_.sum(lane(), a_.down_column(), vh_x);
  lane().gemm(1, t.adjoint(), vh_x, 0, th_vh_x);
  lane().gemm(-0.5, v, th_vh_x, 1, w);
  transpose(step, step.left.col_range(second), step.right.col_range(first));
}

/// Forms V and T on the panel's process column, and broadcasts them along the process rows.
void BandReduction::broadcast_reflectors(const Step& step, Range panel, const Block& tau,
                                         const Block& v, const Block& t) {
  if (a_.cols.is_mine(panel.begin)) {
    const Range rows = a_.rows_from(panel.begin + band_);
    const Block own = left_rows(step, v, rows);
    lane().copy(a_.part(rows, panel), own);
    expose_reflectors(lane(), own.row_range(0, local_count(below_.rows, panel)));
    const Block gram = block_factor_.gram(lane(), own);
    executor_.sum(lane(), a_.down_column(), gram);
    block_factor_.form(lane(), gram, tau, t);
  }
  executor_.broadcast(lane(), a_.along_row(), t, a_.cols.owner(panel.begin));
  executor_.broadcast(lane(), a_.along_row(), v, a_.cols.owner(panel.begin));
}

/// Gives each rank the rows of some columns of L that match its columns of A.
void BandReduction::transpose(const Step& step, const Block& left, const Block& right) {
  const Range rest = a_.rows_from(step.columns.begin);
  const View trailing = a_.sub(rest, rest);
  transpose_panel(executor_, lane(), a_.down_column(), trailing.rows, left, trailing.cols, right,
                  packed_);
}

/// Returns this rank's rows of (A22 - L R^H) V, from the part of A22 that the strips maintain.
Block BandReduction::multiply_by_v(const Step& step, Range panel, const Block& v,
                                   const Block& v_right) {
  const Range rest = a_.rows_from(panel.end);
  const View a22 = a_.sub(rest, rest);
  const Block by_rows = products_.shaped(aligned_rows(a22.local.rows), panel.size());
  const Block by_cols =
      products_.shaped(aligned_rows(a22.local.cols), panel.size(), by_rows.size());
  lane().fill(products_.shaped(by_rows.size() + by_cols.size(), 1), 0);

  // By symmetry, a strip's adjoint gives the strip's rows of the product, from its square on.
  for (const Range strip : strips_from(rest.begin)) {
    const Range rows = a_.rows_from(strip.begin);
    lane().gemm(1, a_.part(rows, strip).adjoint(), left_rows(step, v, rows), 0,
                rows_from_first(by_cols, a_.cols, rest.begin, strip));
  }
  executor_.sum(lane(), a_.down_column(), by_cols);
  add_shared_rows(lane(), a22, by_cols, by_rows);

  // Each strip also contributes, untransposed, to the rows below its square.
  for (const Range strip : strips_from(rest.begin)) {
    const Range below = a_.rows_from(strip.end);
    lane().gemm(1, a_.part(below, strip), right_rows(step, v_right, strip), 1,
                rows_from_first(by_rows, a_.rows, rest.begin, below));
  }

  // Each process column subtracts L (R^H V) for its own rows of R and V.
  const Block result = by_rows.row_range(0, a22.local.rows);
  if (const Range earlier{0, 2 * (panel.begin - step.columns.begin)}; earlier.size() > 0) {
    const Block rh_v = small_.shaped(earlier.size(), panel.size());
    lane().gemm(1, right_rows(step, step.right.col_range(earlier), rest).adjoint(),
                right_rows(step, v_right, rest), 0, rh_v);
    lane().gemm(-1, left_rows(step, step.left.col_range(earlier), rest), rh_v, 1, result);
  }
  executor_.sum(lane(), a_.along_row(), by_rows);
  return result;
}

/// The band consists of the lower triangles on the diagonal and the triangles R below them.
void BandReduction::extract_band(const Block& diagonals) {
  const Block matrix = local::ChaseBulges::skewed(diagonals);
  lane().fill(diagonals, 0);
  for (const Range cols : pieces_of(a_.all_cols(), band_)) {
    const Range below = common(a_.rows_from(0), {cols.end, cols.end + band_});
    for (const auto& [rows, part] : {std::pair(cols, Part::lower), std::pair(below, Part::upper)}) {
      if (const Block own = a_.part(rows, cols); !own.empty())
        lane().add(1, own, 0, matrix.row_range(rows).col_range(cols), part);
    }
  }
  // Rounding errors have left imaginary parts on the diagonal.
  if (has_imaginary_part(a_.type())) lane().fill(as_real(diagonals).row_range(1, 2), 0);
  executor_.sum_over_grid(lane(), diagonals);
}

}  // namespace rubato::dist
