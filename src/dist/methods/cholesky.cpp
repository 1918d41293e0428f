// Cholesky in the lower triangle: A = L L^H. One step computes
//
//   A11 = L11 L11^H          on the rank that owns the diagonal block
//   L21 = A21 inv(L11^H)     on the process column that owns the panel
//   A22 = A22 - L21 L21^H    in the lower triangle
//
// Row i of L has a 2-norm of at most sqrt(a_ii). An error that is small against the norms of two
// rows thus has the form of the usual bound, eps sqrt(a_ii a_jj).
#include "dist/blas/panel_broadcast.hpp"
#include "dist/matrix/triangle.hpp"
#include "dist/methods/algorithm.hpp"

namespace rubato::dist {

namespace {

/// After equilibration diag(A) is about 1, so |L_ij| < 2. This sets the scale of the FP16 split.
constexpr local::Updater::Bounds bounds_of_l{2, 2};

/// The lower triangle of a transposed view is the upper triangle of the stored array.
local::Potrf potrf_of(const Block& lower, const Block& info) {
  return {lower.transposed ? Uplo::upper : Uplo::lower, lower.stored(), info};
}

class CholeskyAlgorithm : public RightLooking {
 public:
  explicit CholeskyAlgorithm(const MethodSetup& setup)
      : executor_(setup.executor),
        fetcher_(setup.fetcher),
        a_(setup.a),
        multiplier_(setup.multiplier),
        // A host needs longer for a GPU's whole diagonal block than the GPU needs for a late
        // update. So it factors only small blocks, and the GPU does the rest of A11.
        inner_block_(setup.has_host_panels() && a_.local.on_device()
                         ? executor_.tuning().block.least
                         : a_.cols.block),
        info_(setup.workspace.on_device(Type::index, local::ceil_div(a_.cols.block, inner_block_))),
        host_info_(setup.workspace.on_host(Type::index, a_.cols.local_size())),
        runner_(setup.workspace, setup.has_host_panels(), potrf_shapes(setup.panels)) {
    const View& a = setup.a;
    const SweepSizes& sizes = setup.sizes();
    const auto buffer = [&](bool needed, Index rows, Index cols) {
      return setup.workspace.on_device(a.type(), needed ? rows : 0, cols);
    };
    l11_buffer_ = buffer(a.rows.ranks > 1, sizes.width, sizes.width);
    const PerLane<Index> widest = widest_update(executor_, a, sizes);
    panel_pack_buffer_ = buffer(a.rows.ranks > 1, widest.front(), sizes.depth);
    pack_buffer_ = buffer(a.rows.ranks > 1, widest.back(), sizes.depth);
    for (const Index width : sizes.slot_widths()) {
      const Index columns = slots_.empty() ? max_local_count(a.cols, sizes.depth) : a.local.cols;
      slots_.push_back({setup.updater(width, bounds_of_l, local::ErrorBound::norms),
                        buffer(!uses_panels_in_place(), a.local.rows, width),
                        buffer(!has_one_rank(), columns, width)});
    }
  }

  void factor_panel(Lane& lane, const Step& step) override {
    const Range panel = step.panel;
    if (!a_.cols.is_mine(panel.begin)) return;
    // A11 = L11 L11^H, and then broadcast L11 down the process column.
    const Block a11 = a_.part(panel, panel);
    if (!a11.empty()) factor_diagonal_block(lane, panel, a11);
    const Block l11 = executor_.broadcast_into(lane, a_.down_column(), a_.rows.owner(panel.begin),
                                               a11, panel.size(), panel.size(), l11_buffer_);
    // L21 = A21 inv(L11^H)
    const Block a21 = a_.part(a_.rows_from(panel.end), panel);
    await_a21(lane);
    multiplier_.trsm(lane, {Side::right, Uplo::upper, Diag::non_unit, l11.adjoint(), a21},
                     local::ErrorBound::norms);
  }

  /// To update A22(I, J), a rank needs L21(I, :) and L21(J, :). The first comes here, by a
  /// broadcast along its process row. `prepare` gets the second from the rank's process column.
  void broadcast_panel(Lane& lane, const Step& step) override {
    const Range panel = step.panel;
    Slot& slot = slots_[step.slot];
    const Block l21 =
        fetcher_.fetch(lane, a_.rows_from(step.trailing.begin), panel, slot.row_buffer);
    slot.by_row = executor_.broadcast_into(lane, a_.along_row(), a_.cols.owner(panel.begin), l21,
                                           l21.rows, panel.size(), slot.row_buffer);
    slot.left = slot.updater.take_left(lane, slot.by_row);
  }

  void append_panel(Lane& lane, const Step& step, const Step& deep) override {
    Slot& slot = slots_[deep.slot];
    const Range below = a_.rows_from(deep.panel.end);
    const Range columns{step.panel.begin - deep.panel.begin, step.panel.end - deep.panel.begin};
    slot.by_row =
        uses_panels_in_place()
            ? a_.part(below, deep.panel)
            : slot.row_buffer.shaped_like(a_.local, local_count(a_.rows, below), deep.panel.size());
    lane.copy(trailing_rows(slots_[step.slot].by_row, step, below), slot.by_row.col_range(columns));
    if (step.panel.end == deep.panel.end) slot.left = slot.updater.take_left(lane, slot.by_row);
  }

  void prepare(Lane& lane, const Step& step, Range columns) override {
    if (!has_one_rank()) gather_for_columns(lane, step, columns);
    slots_[step.slot].updater.take_right(lane, by_col(step, columns).conj(),
                                         a_.local_column(columns.begin));
  }

  bool prepare_communicates() const override { return a_.rows.ranks > 1; }
  bool prepare_uses_columns() const override { return false; }

  /// A22 = A22 - L21 L21^H. The columns form a trapezoid: a triangle on top of a rectangle.
  void update(Lane& lane, const Step& step, Range columns) override {
    if (step.slot == SweepSizes::arrival_slot) await_a21(lane);
    if (emulates_at_once(lane, step, a_.rows_from(columns.begin), columns))
      return update_trapezoid(lane, step, a_.rows_from(columns.begin), columns);
    update_rectangle(lane, step, columns, a_.rows_from(columns.end), columns);
    update_triangle(lane, step, columns);
  }

  /// The next A11 can be factored while the side lane is still updating the next A21.
  void update_next_panel(Lane& lane, Lane& side_lane, const Step& step, Range columns) override {
    side_lane.wait(lane.record(), "the panel lane may update the next panel");
    update_rectangle(side_lane, step, columns, a_.rows_from(columns.end), columns);
    a21_updated_ = side_lane.record();
    update_triangle(lane, step, columns);
  }

  Index breakdown(Range panel) override {
    if (a_.part(panel, panel).empty() || !executor_.scheduler().is_computing()) return 0;
    const std::span<const Index> info =
        executor_.scheduler().on_host<const Index>(host_info(panel));
    const auto bad = std::ranges::find_if(info, [](Index pivot) { return pivot != 0; });
    return bad == info.end() ? 0 : panel.begin + (bad - info.begin()) * inner_block_ + *bad;
  }

 private:
  struct Slot {
    local::Updater updater;
    Block row_buffer, col_buffer;
    Block by_row{};  ///< L21(I, :), for this rank's rows I from the first trailing index on.
    Block left{};    ///< The same, in the form that the updater takes.
  };

  void await_a21(Lane& lane) const {
    lane.wait(a21_updated_, "the rows below the diagonal block are up to date");
  }

  bool has_one_rank() const { return a_.grid->ranks.size() == 1; }
  bool uses_panels_in_place() const { return a_.cols.ranks == 1 && !a_.is_windowed(); }

  /// Returns the host's copy of POTRF's `info`, for each inner block of a panel's A11.
  Block host_info(Range panel) const {
    return host_info_.sub(a_.cols.local(panel.begin), 0,
                          local::ceil_div(panel.size(), inner_block_), 1);
  }

  std::vector<local::Operation> potrf_shapes(std::span<const Range> panels) const {
    std::vector<local::Operation> shapes;
    for (const Range panel : panels) {
      for (const Range inner : pieces_of(panel, inner_block_)) {
        shapes.emplace_back(potrf_of(a_.part(inner, inner), info_));
      }
    }
    return shapes;
  }

  /// Factors A11 on one rank, by the three formulas at the top of this file on inner blocks.
  void factor_diagonal_block(Lane& lane, Range panel, const Block& a) {
    Index count = 0;
    for (const Range inner : pieces_of({0, a.rows}, inner_block_)) {
      const Block l11 = a.col_range(inner).row_range(inner);
      const Block l21 = a.col_range(inner).rows_from(inner.end);
      runner_.run(lane, potrf_of(l11, info_.row_range(count, count + 1)));
      lane.trsm(Side::right, Uplo::upper, Diag::non_unit, l11.adjoint(), l21);
      lane.herk(Uplo::lower, -1, l21, 1, a.sub(inner.end, inner.end, l21.rows, l21.rows));
      ++count;
    }
    lane.copy(info_.row_range(0, count), host_info(panel));
  }

  /// `l21` has this rank's rows from the first trailing index on. Returns those in `range`.
  Block trailing_rows(const Block& l21, const Step& step, Range range) const {
    return rows_from_first(l21, a_.rows, step.trailing.begin, range);
  }

  /// Returns where this rank has L21(J, :) for its columns J of a chunk.
  Block by_col(const Step& step, Range chunk) const {
    const Slot& slot = slots_[step.slot];
    if (has_one_rank()) return trailing_rows(slot.by_row, step, chunk);
    const Index width = step.panel.size();
    return slot.col_buffer.shaped_like(
        a_.local, local_count(a_.cols, chunk), width,
        local_count(a_.cols, {step.trailing.begin, chunk.begin}) * width);
  }

  /// Fills `by_col` from the rows that the process column received along the process rows.
  void gather_for_columns(Lane& lane, const Step& step, Range chunk) {
    const Block& pack_buffer = &lane == &executor_.panel_lane() ? panel_pack_buffer_ : pack_buffer_;
    transpose_panel(executor_, lane, a_.down_column(), a_.rows.slice(chunk.begin, chunk.size()),
                    trailing_rows(slots_[step.slot].by_row, step, chunk),
                    a_.cols.slice(chunk.begin, chunk.size()), by_col(step, chunk), pack_buffer);
  }

  /// A22(rows, columns) -= L21(rows, :) L21(columns, :)^H, for columns of a prepared chunk.
  void update_rectangle(Lane& lane, const Step& step, Range chunk, Range rows, Range columns) {
    const Slot& slot = slots_[step.slot];
    const Block right =
        slot.updater.right(by_col(step, chunk).conj(), a_.local_column(chunk.begin));
    slot.updater.subtract(lane, trailing_rows(slot.left, step, rows),
                          rows_from_first(right, a_.cols, chunk.begin, columns),
                          a_.part(rows, columns));
  }

  /// One rank emulates a trapezoid in one call, because each row of L21 is then split only once.
  bool emulates_at_once(const Lane& lane, const Step& step, Range rows, Range columns) const {
    return has_one_rank() &&
           multiplier_.emulates(lane, {rows.size(), columns.size(), step.panel.size()});
  }

  /// Updates A22(rows, columns) on and below the diagonal, at which both ranges begin.
  void update_trapezoid(Lane& lane, const Step& step, Range rows, Range columns) {
    multiplier_.subtract_hermitian(lane, trailing_rows(slots_[step.slot].by_row, step, rows),
                                   a_.part(rows, columns));
  }

  /// Updates the lower triangle of A22(chunk, chunk).
  void update_triangle(Lane& lane, const Step& step, Range chunk) {
    if (emulates_at_once(lane, step, chunk, chunk))
      return update_trapezoid(lane, step, chunk, chunk);
    // The FP16 path has no HERK, so it updates whole squares. The matrix is then a private copy,
    // whose upper triangle is unused.
    const bool has_herk = !slots_[step.slot].updater.splits();
    for_each_tile_of_square(a_, Part::lower, chunk, a_.cols.block,
                            [&](Range rows, Range cols, Part part) {
                              if (part != Part::all && has_herk)
                                return update_trapezoid(lane, step, rows, cols);
                              update_rectangle(lane, step, chunk, rows, cols);
                            });
  }

  GridExecutor& executor_;
  PanelFetcher& fetcher_;
  View a_;
  const local::Multiplier& multiplier_;
  Index inner_block_;
  Block info_;
  Block host_info_;
  local::PanelRunner runner_;
  Block l11_buffer_;
  Block panel_pack_buffer_;  ///< The panel lane packs while the exchange lane does.
  Block pack_buffer_;
  std::vector<Slot> slots_;
  Event a21_updated_;
};

}  // namespace

std::unique_ptr<Algorithm> make_cholesky(const MethodSetup& setup) {
  return std::make_unique<CholeskyAlgorithm>(setup);
}

}  // namespace rubato::dist
