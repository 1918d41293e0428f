#include "dist/methods/reflector_update.hpp"

#include "dist/sweep/sweep.hpp"

namespace rubato::dist {

ReflectorUpdate::ReflectorUpdate(GridExecutor& executor, Workspace& workspace,
                                 PanelFetcher& fetcher, const View& a, const SweepSizes& sizes,
                                 std::size_t steps, const View& c, bool adjoint,
                                 const local::Multiplier& multiplier)
    : executor_(executor),
      fetcher_(fetcher),
      a_(a),
      c_(c),
      adjoint_(adjoint),
      forms_vt_(!sizes.has_deep_steps() && sizes.arithmetic == Arithmetic::native &&
                16 * a.local.rows < c.local.cols),
      multiplier_(multiplier),
      tau_(workspace.on_device(a.type(), std::min(a.rows.size, a.cols.size))),
      host_tau_(workspace.on_host(a.type(), tau_.rows)),
      block_factor_(workspace, a.type(), sizes.width),
      products_(workspace.on_device(a.type(), sizes.depth,
                                    sizes.has_deep_steps() ? 2 * sizes.width : 0)) {
  for (const Index width : sizes.slot_widths()) {
    if (slots_.size() > steps) break;
    slots_.push_back({workspace.on_device(a.type(), a.local.rows, width),
                      workspace.on_device(a.type(), width, width),
                      workspace.on_device(a.type(), forms_vt_ ? a.local.rows : 0, width)});
  }
  const Index depth = sizes.depth;
  for (int lane = 0; lane < Scheduler::lane_count; ++lane) {
    const Index columns = widest_update(executor, c, sizes)[lane];
    w_[lane] = workspace.on_device(a.type(), depth, forms_vt_ ? 0 : columns);
    lane_y_[lane] = workspace.on_device(a.type(), depth, has_many_process_rows() ? 0 : columns);
  }
  shared_y_ = workspace.on_device(a.type(), depth, has_many_process_rows() ? c.local.cols : 0);
}

void ReflectorUpdate::broadcast_panel(Lane& lane, const Step& step) {
  const Range panel = step.panel;
  const auto [v, t, vt] = reflector_of(step);
  if (a_.cols.is_mine(panel.begin)) {
    // V is the panel with ones on its diagonal and zeros in the place of R.
    lane.copy(fetcher_.fetch(lane, a_.rows_from(panel.begin), panel, v), v);
    expose_reflectors(lane, v.row_range(0, local_count(a_.rows, panel)));
    form_or_fetch_t(lane, panel, v, t);
  }
  executor_.broadcast(lane, a_.along_row(), t, a_.cols.owner(panel.begin));
  executor_.broadcast(lane, a_.along_row(), v, a_.cols.owner(panel.begin));
  if (forms_vt_) lane.gemm(1, v, adjoint_ ? t.adjoint() : t, 0, vt);
}

/// (I - V1 T1 V1^H) (I - V2 T2 V2^H) = I - V T V^H, with V = [V1 V2], T = [T1 T12; 0 T2] and
/// T12 = -T1 (V1^H V2) T2.
void ReflectorUpdate::append_panel(Lane& lane, const Step& step, const Step& deep) {
  const Block v2 = reflector_of(step).v;
  const Block t2 = reflector_of(step).t;
  const Block v = reflector_of(deep).v;
  const Block t = reflector_of(deep).t;
  const Range earlier{0, step.panel.begin - deep.panel.begin};
  const Range own{earlier.end, earlier.end + v2.cols};
  const Index top = v.rows - v2.rows;
  lane.fill(v.col_range(own).row_range(0, top), 0);
  lane.copy(v2, v.col_range(own).rows_from(top));
  lane.fill(t.col_range(own).rows_from(own.end), 0);
  lane.copy(t2, t.col_range(own).row_range(own));

  const Block gram = products_.shaped(earlier.size(), own.size());
  const Block scaled = products_.shaped(gram.rows, gram.cols, gram.size());
  lane.gemm(1, v.col_range(earlier).rows_from(top).adjoint(), v2, 0, gram);
  executor_.sum(lane, a_.down_column(), gram);
  lane.gemm(1, gram, t2, 0, scaled);
  lane.gemm(-1, t.col_range(earlier).row_range(earlier), scaled, 0,
            t.col_range(own).row_range(earlier));
}

void ReflectorUpdate::prepare(Lane& lane, const Step& step, Range columns) {
  const Block v = reflector_of(step).v;
  const Block c = c_.part(c_.rows_from(step.panel.begin), columns);
  const Block y = y_of(lane, step, columns);
  if (stores_y_adjoint()) {
    lane.gemm(1, c.adjoint(), v, 0, y.stored());
  } else if (const Index top = native_rows(lane, step, c); top < v.rows) {
    // Y = V1^H C1 + V2^H C2
    multiply_by_triangle(lane, Uplo::upper, 1, v.row_range(0, top).adjoint(), c.row_range(0, top),
                         0, y);
    multiplier_.gemm(lane, 1, v.rows_from(top).adjoint(), c.rows_from(top), 1, y);
  } else {
    lane.gemm(1, v.adjoint(), c, 0, y);
  }
  executor_.sum(lane, a_.down_column(), y);
}

void ReflectorUpdate::update(Lane& lane, const Step& step, Range columns) {
  const auto [v, t, vt] = reflector_of(step);
  const Block c = c_.part(c_.rows_from(step.panel.begin), columns);
  if (forms_vt_) return lane.gemm(-1, vt, y_of(lane, step, columns), 1, c);
  const Block w = w_[lane.index()].shaped(v.cols, c.cols);
  multiply_by_triangle(lane, adjoint_ ? Uplo::lower : Uplo::upper, 1, adjoint_ ? t.adjoint() : t,
                       y_of(lane, step, columns), 0, w);
  const Index top = native_rows(lane, step, c);
  if (top == c.rows) return lane.gemm(-1, v, w, 1, c);
  // C1 = C1 - V1 W, and C2 = C2 - V2 W
  multiply_by_triangle(lane, Uplo::lower, -1, v.row_range(0, top), w, 1, c.row_range(0, top));
  multiplier_.gemm(lane, -1, v.rows_from(top), w, 1, c.rows_from(top));
}

/// Returns how many of this rank's rows of V are multiplied natively. The triangle V1 always is,
/// because its unit diagonal dwarfs the other entries, and would fail the guard.
Index ReflectorUpdate::native_rows(const Lane& lane, const Step& step, const Block& c) const {
  const Index top = local_count(a_.rows, step.panel);
  return multiplier_.emulates(lane, {c.rows - top, c.cols, step.panel.size()}) ? top : c.rows;
}

/// C = alpha M B + beta C, where M is a triangle with explicit zeros, or this rank's share of one.
/// A large, whole triangle is cut into strips of rows, which leave out most of the zeros.
void ReflectorUpdate::multiply_by_triangle(Lane& lane, Uplo uplo, Number alpha, const Block& m,
                                           const Block& b, Number beta, const Block& c) const {
  const Index strip = executor_.tuning().block.most / 2;
  if (m.rows != m.cols || m.rows <= 2 * strip) return lane.gemm(alpha, m, b, beta, c);
  for (const Range rows : pieces_of({0, m.rows}, strip)) {
    const Range inner = uplo == Uplo::lower ? Range{0, rows.end} : Range{rows.begin, m.cols};
    lane.gemm(alpha, m.row_range(rows).col_range(inner), b.row_range(inner), beta,
              c.row_range(rows));
  }
}

void ReflectorUpdate::upload_tau(const std::vector<Number>& tau) {
  local::with_scalar(a_.type(), [&]<class T>(T) {
    std::transform(tau.begin(), tau.end(), executor_.scheduler().on_host<T>(host_tau_).begin(),
                   local::number_as<T>);
  });
  executor_.panel_lane().copy(host_tau_, tau_);
}

Block ReflectorUpdate::download_tau() {
  if (executor_.is_member()) executor_.panel_lane().copy(tau_, host_tau_);
  return host_tau_;
}

/// Returns this rank's rows of V, from the diagonal down, and all of T.
ReflectorUpdate::BlockReflector ReflectorUpdate::reflector_of(const Step& step) const {
  const Index rows = local_count(a_.rows, a_.rows_from(step.panel.begin));
  const Index width = step.panel.size();
  const BlockReflector& slot = slots_[step.slot];
  return {slot.v.shaped(rows, width), slot.t.shaped(width, width),
          slot.vt.shaped(forms_vt_ ? rows : 0, width)};
}

/// Returns where Y lies for some columns. Each column of C has a fixed place in the shared buffer,
/// so the events that order the work on a column also protect that place.
Block ReflectorUpdate::y_of(const Lane& lane, const Step& step, Range columns) const {
  const bool is_shared = has_many_process_rows();
  const Block& buffer = is_shared ? shared_y_ : lane_y_[lane.index()];
  const Index offset = is_shared ? buffer.rows * c_.local_column(columns.begin) : 0;
  const Index count = local_count(c_.cols, columns);
  return stores_y_adjoint() ? buffer.shaped(count, step.panel.size(), offset).adjoint()
                            : buffer.shaped(step.panel.size(), count, offset);
}

/// T follows from tau and the Gram matrix V^H V, which is summed down the process column.
void ReflectorUpdate::form_or_fetch_t(Lane& lane, Range panel, const Block& v, const Block& t) {
  const Block kept_t =
      kept_ != nullptr ? kept_->buffer->block().sub(0, a_.cols.local(panel.begin), t.rows, t.cols)
                       : Block{};
  if (kept_ != nullptr && kept_->are_formed) return lane.copy(kept_t, t);
  const Block gram = block_factor_.gram(lane, v);
  executor_.sum(lane, a_.down_column(), gram);
  block_factor_.form(lane, gram, tau_of(panel), t);
  if (kept_ != nullptr) lane.copy(t, kept_t);
}

}  // namespace rubato::dist
