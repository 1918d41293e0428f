// The panel lane factors a panel and forms W, for which it needs all of the previous update. It
// then updates the next panel's columns, while the far lane updates the others.
#include "dist/eigen/band_reduction.hpp"

namespace rubato::dist {

namespace {

/// Views the part of A below the band as a QR factorization, whose reflectors are stored alike.
Factors below_band(const View& a, Index band, const Plan& plan) {
  const Index order = std::max<Index>(a.rows.size - band, 0);
  Factors qr;
  qr.method = Method::qr;
  qr.plan = plan;
  qr.working.view = a.sub(a.rows_from(a.rows.size - order), {0, order});
  qr.working.view.rows.offset = 0;
  return qr;
}

}  // namespace

BandReduction::BandReduction(GridExecutor& executor, Workspace& workspace, const View& a,
                             Index band, const Plan& plan)
    : executor_(executor),
      a_(a),
      band_(band),
      qr_(below_band(a, band, plan)),
      panels_(pieces_of(qr_.view().all_cols(), band)),
      panel_({executor, workspace, qr_.view(), panels_, qr_.plan}),
      block_factor_(workspace, a.type(), band),
      own_columns_(workspace, a.local.cols),
      tau_(workspace.on_device(a.type(), qr_.view().cols.size)),
      host_tau_(workspace.on_host(a.type(), tau_.rows)),
      spare_(workspace.on_device(a.type(), a.local.rows, band)),
      products_(workspace.on_device(a.type(), aligned_rows(a.local.rows), band)),
      own_products_(workspace.on_device(a.type(), aligned_rows(a.local.cols), band)),
      t_(workspace.on_device(a.type(), band, band)),
      small_(workspace.on_device(a.type(), band, 2 * band)) {
  for (Slot& slot : slots_) {
    slot = {workspace.on_device(a.type(), products_.rows, 2 * band),
            workspace.on_device(a.type(), own_products_.rows, 2 * band)};
  }
}

void BandReduction::run(const Block& result) {
  Lane& lane = executor_.panel_lane();
  Lane& far = executor_.far_lane();
  for (Index j = 0; Index & column : own_columns_.rewrite(executor_.scheduler(), a_.local.cols))
    column = a_.cols.global(j++);
  own_columns_.upload(lane);
  lane.fill(tau_, 0);

  Event updated;
  for (std::size_t k = 0; const Range panel : panels_) {
    const Index width = panel.size();
    const Slot& buffer = slots_[k++ % slots_.size()];
    const Slot slot{buffer.left.col_range(0, 2 * width), buffer.right.col_range(0, 2 * width)};
    const Block t = t_.shaped(width, width);
    panel_.factor(lane, {panel, tau_.row_range(panel), spare_});
    panel_.finish_panel(lane);
    broadcast_reflectors(panel, slot.left.col_range(0, width), t);
    const Event before = std::exchange(updated, {});
    lane.wait(before, "the rest of A is up to date");
    multiply_by_v(panel, slot);
    form_w(panel, slot, t);

    const Index next_end = std::min(panel.end + band_, a_.cols.size);
    far.wait(lane.record(), "W has arrived");
    update(lane, panel, slot, {panel.end, next_end});
    update(far, panel, slot, {next_end, a_.cols.size});
    updated = far.record();
    // This wait keeps the host within one step of the device.
    executor_.scheduler().wait(before, "the rest of A is up to date");
  }
  lane.wait(updated, "the rest of A is up to date");
  extract_band(result);
  executor_.sum(lane, a_.along_row(), tau_);
  lane.copy(tau_, host_tau_);
}

Factors BandReduction::reflectors() const {
  Factors qr = qr_;
  qr.sizes = plain_sizes(qr.view());
  for (Index j = 0; j < tau_.rows && executor_.is_member(); ++j)
    qr.householder.tau.push_back(local::entry(host_tau_, j, 0));
  return qr;
}

std::vector<Range> BandReduction::strips_from(Index first) const {
  const Index cycles = local::ceil_div(executor_.tuning().eigen.strip, a_.cols.block);
  return Slabs{0, cycles * a_.cols.block * a_.cols.ranks}.over({first, a_.cols.size});
}

/// Forms V and T on the panel's owner, and broadcasts them along the process row.
///
/// If the last panel is narrower than the band, some trailing columns must be reflected only from
/// the left. Rows of zeros at the top of V achieve that.
void BandReduction::broadcast_reflectors(Range panel, const Block& v, const Block& t) {
  Lane& lane = executor_.panel_lane();
  const Range rows = a_.rows_from(panel.begin + band_);
  if (a_.cols.is_mine(panel.begin)) {
    const Block own = v.row_range(rows);
    lane.fill(v.row_range(panel.end, rows.begin), 0);
    lane.copy(a_.part(rows, panel), own);
    expose_reflectors(lane, own.row_range(0, panel.size()));
    block_factor_.form(lane, block_factor_.gram(lane, own), tau_.row_range(panel), t);
  }
  executor_.broadcast(lane, a_.along_row(), t, a_.cols.owner(panel.begin));
  executor_.broadcast(lane, a_.along_row(), v, a_.cols.owner(panel.begin));
}

/// Gathers the rows of `all` that match this rank's columns of A, from `first` on.
void BandReduction::gather_own_rows(Index first, const Block& all, const Block& own) {
  const Range mine{a_.cols.local(first), a_.local.cols};
  executor_.panel_lane().gather_rows(all, own_columns_.range(mine), own.row_range(mine));
}

/// Computes A22 V into `products_`, from the part of A22 that the strips maintain.
void BandReduction::multiply_by_v(Range panel, const Slot& slot) {
  Lane& lane = executor_.panel_lane();
  const Index width = panel.size();
  const Block v = slot.left.col_range(0, width);
  const Block own_v = slot.right.col_range(width, 2 * width);
  const Block products = products_.col_range(0, width);
  const Block own_products = own_products_.col_range(0, width);
  // By symmetry, a strip's adjoint gives its own rows of the product, from its diagonal square on.
  gather_own_rows(panel.end, v, own_v);
  for (const Range strip : strips_from(panel.end)) {
    const Range rows = a_.rows_from(strip.begin);
    lane.gemm(1, a_.part(rows, strip).adjoint(), v.row_range(rows), 0,
              rows_of(own_products, a_.cols, strip));
  }
  // Each strip also contributes, untransposed, to the rows below its square.
  const Range mine{a_.cols.local(panel.end), a_.local.cols};
  lane.fill(products, 0);
  lane.scatter_rows(own_products.row_range(mine), products, own_columns_.range(mine));
  for (const Range strip : strips_from(panel.end)) {
    const Range below = a_.rows_from(strip.end);
    lane.gemm(1, a_.part(below, strip), rows_of(own_v, a_.cols, strip), 1,
              products.row_range(below));
  }
  executor_.sum(lane, a_.along_row(), products);
}

/// W = X - V (T^H V^H X) / 2, where X = A22 V T.
void BandReduction::form_w(Range panel, const Slot& slot, const Block& t) {
  Lane& lane = executor_.panel_lane();
  const Index width = panel.size();
  const Range rows = a_.rows_from(panel.end);
  const Block v = slot.left.col_range(0, width).row_range(rows);
  const Block w = slot.left.col_range(width, 2 * width).row_range(rows);
  const Block vh_x = small_.shaped(width, width);
  const Block th_vh_x = small_.shaped(width, width, vh_x.size());
  lane.gemm(1, products_.col_range(0, width).row_range(rows), t, 0, w);
  lane.gemm(1, v.adjoint(), w, 0, vh_x);
  lane.gemm(1, t.adjoint(), vh_x, 0, th_vh_x);
  lane.gemm(-0.5, v, th_vh_x, 1, w);
  gather_own_rows(panel.end, slot.left.col_range(width, 2 * width), slot.right.col_range(0, width));
}

/// A22 = A22 - [V W] [W V]^H, for some columns.
void BandReduction::update(Lane& lane, Range panel, const Slot& slot, Range columns) {
  for (const Range strip : strips_from(panel.end)) {
    const Range rows = a_.rows_from(strip.begin);
    const Range part = common(strip, columns);
    lane.gemm(-1, slot.left.row_range(rows), rows_of(slot.right, a_.cols, part).adjoint(), 1,
              a_.part(rows, part));
  }
}

void BandReduction::extract_band(const Block& result) {
  Lane& lane = executor_.panel_lane();
  lane.fill(result, 0);
  for (const Range block : own_blocks_of(a_.cols, a_.all_cols())) {
    // Each column of this view starts on the diagonal. At the end of A it runs into the extra rows
    // of zeros.
    Block diagonals = a_.part(block, block).diagonal();
    diagonals.rows = band_ + 1;
    lane.copy(diagonals, result.col_range(block).row_range(0, diagonals.rows));
  }
  executor_.sum(lane, a_.along_row(), result);
}

}  // namespace rubato::dist
