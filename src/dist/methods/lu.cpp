// LU with row interchanges: P A = L U. One step computes
//
//   P [A11; A21] = [L11; L21] U11    on the process column that owns the panel
//   [A12; A22] = P [A12; A22]
//   U12 = inv(L11) A12               on the process row that owns the diagonal block
//   A22 = A22 - L21 U12
//
// In a deep step, L11 spans several process rows, so U12 comes by block forward substitution.
//
// The driver applies P to the columns left of the panel at the very end (see LateSwaps).
#include "dist/methods/algorithm.hpp"
#include "dist/methods/lu_panel.hpp"
#include "dist/permute/panel_swaps.hpp"

namespace rubato::dist {

namespace {

/// These bounds on |L_ij| and |U_ij| set the scale of the FP16 split in mixed precision. A is then
/// equilibrated, and U of a random matrix grows to about 1000 at order 65536.
constexpr local::Updater::Bounds bounds_of_l_and_u{0x1p7, 0x1p13};

std::unique_ptr<LuPanel> make_panel(const MethodSetup& setup) {
  const Plan& plan = setup.plan;
  if (plan.pivoting == Pivoting::none) return make_unpivoted_panel(setup);
  if (plan.pivoting == Pivoting::tournament) return make_tournament_panel(setup);
  return make_partial_pivoting_panel(setup, setup.sizes().gathered_rows);
}

class LuAlgorithm : public RightLooking {
 public:
  explicit LuAlgorithm(const MethodSetup& setup)
      : executor_(setup.executor),
        fetcher_(setup.fetcher),
        a_(setup.a),
        factors_(setup.factors),
        multiplier_(setup.multiplier),
        panel_(make_panel(setup)) {
    Workspace& workspace = setup.workspace;
    const SweepSizes& sizes = setup.sizes();
    // In core on one process column, a single panel is used where it lies.
    const bool needs_buffers = a_.cols.ranks > 1 || a_.is_windowed() || sizes.has_deep_steps();
    for (const Index width : sizes.slot_widths()) {
      slots_.push_back({workspace.on_device(a_.type(), needs_buffers ? a_.local.rows : 0, width),
                        PanelSwaps(workspace, a_, width),
                        setup.updater(width, bounds_of_l_and_u, local::ErrorBound::entries)});
    }
    if (!has_many_process_rows()) return;
    const PerLane<Index> widest = widest_update(executor_, a_, sizes);
    const Index rows = slots_.back().swaps.buffer_rows();
    panel_swap_buffer_ =
        workspace.on_device(a_.type(), rows, sizes.has_deep_steps() ? sizes.depth : widest.front());
    swap_buffer_ = workspace.on_device(a_.type(), rows, widest.back());
    u_buffer_ = workspace.on_device(a_.type(), sizes.depth, a_.local.cols);
  }

  /// P [A11; A21] = [L11; L21] U11
  void factor_panel(Lane& lane, const Step& step) override { panel_->factor(lane, step.panel); }

  void finish_panel(Lane& lane, const Step& step) override {
    panel_->finish_panel(lane, step.panel, pivots_of(step.panel));
    has_new_pivots_ = true;
  }

  /// Broadcasts [L11; L21] and the pivots along each process row, and plans the messages of P.
  void broadcast_panel(Lane& lane, const Step& step) override {
    const Range panel = step.panel;
    const int root = a_.cols.owner(panel.begin);
    Slot& slot = slots_[step.slot];
    const Block l = fetcher_.fetch(lane, a_.rows_from(panel.begin), panel, slot.buffer);
    slot.l =
        executor_.broadcast_into(lane, a_.along_row(), root, l, l.rows, panel.size(), slot.buffer);
    if (std::exchange(has_new_pivots_, false) && factors_.plan.pivoting != Pivoting::none)
      executor_.host_collectives().send_pivots(a_.along_row(), panel, pivots_of(panel), root);
    finish_slot(lane, step);
  }

  /// The deep step's L is [P L, the panel's L], for the panel's interchanges P.
  void append_panel(Lane& lane, const Step& step, const Step& deep) override {
    const Slot& arrived = slots_[step.slot];
    Slot& slot = slots_[deep.slot];
    const Index rows = local_count(a_.rows, a_.rows_from(deep.panel.begin));
    const Index earlier = step.panel.begin - deep.panel.begin;
    slot.l = slot.buffer.shaped_like(a_.local, rows, deep.panel.size());
    arrived.swaps.apply(executor_, lane, slot.l.col_range(0, earlier), panel_swap_buffer_);
    lane.copy(arrived.l,
              slot.l.sub(rows - arrived.l.rows, earlier, arrived.l.rows, arrived.l.cols));
    if (step.panel.end == deep.panel.end) finish_slot(lane, deep);
  }

  void prepare(Lane& lane, const Step& step, Range columns) override {
    const Slot& slot = slots_[step.slot];
    const Range panel = step.panel;

    // [A12; A22] = P [A12; A22]
    slot.swaps.apply(executor_, lane, a_.part(a_.rows_from(0), columns),
                     &lane == &executor_.panel_lane() ? panel_swap_buffer_ : swap_buffer_);

    // U12 = inv(L11) A12. Its block row i is U_i = inv(L_ii) (A_i - L(i, 0:i) U(0:i)), which the
    // owner computes in place, and broadcasts down the process column.
    const Block u12 = u12_of(panel, columns);
    for (const Range block : blocks_of_u(panel)) {
      const Range i{block.begin - panel.begin, block.end - panel.begin};
      if (const Block a_i = a_.part(block, columns); !a_i.empty()) {
        const Block l_i =
            slot.l.sub(local_count(a_.rows, {panel.begin, block.begin}), 0, i.size(), i.end);
        multiplier_.gemm(lane, -1, l_i.col_range(0, i.begin), u12.row_range(0, i.begin), 1, a_i);
        multiplier_.trsm(lane, {Side::left, Uplo::lower, Diag::unit, l_i.col_range(i), a_i});
        if (has_many_process_rows()) lane.copy(a_i, u12.row_range(i));
      }
      executor_.broadcast(lane, a_.down_column(), u12.row_range(i), a_.rows.owner(block.begin));
    }
    slot.updater.take_right(lane, u12.t(), a_.local_column(columns.begin));
  }

  bool prepare_communicates() const override { return has_many_process_rows(); }

  /// A22 = A22 - L21 U12
  void update(Lane& lane, const Step& step, Range columns) override {
    const Slot& slot = slots_[step.slot];
    const Block u12_transposed =
        slot.updater.right(u12_of(step.panel, columns).t(), a_.local_column(columns.begin));
    const Block a22 = a_.part(a_.rows_from(step.panel.end), columns);
    slot.updater.subtract(lane, slot.l21, u12_transposed, a22);
  }

  void replicate() override {
    executor_.all_ranks().broadcast(std::span(factors_.pivots), a_.grid->ranks.front());
  }

  std::vector<Block> panel_buffers() const override {
    std::vector<Block> buffers;
    for (const Slot& slot : std::span(slots_).subspan(1)) buffers.push_back(slot.buffer);
    return buffers;
  }

 private:
  struct Slot {
    Block buffer;
    PanelSwaps swaps;
    local::Updater updater;
    Block l{};    ///< This process row's rows of [L11; L21].
    Block l21{};  ///< Its rows of L21, in the form that the updater takes.
  };

  bool has_many_process_rows() const { return a_.rows.ranks > 1; }

  /// Makes a slot that has its L ready for updates.
  void finish_slot(Lane& lane, const Step& step) {
    Slot& slot = slots_[step.slot];
    slot.l21 = slot.updater.take_left(lane, slot.l.rows_from(local_count(a_.rows, step.panel)));
    // On resuming, the driver has already applied the checkpoint's interchanges to all columns.
    const bool has_swaps = step.panel.begin >= factors_.run.resumed_from.value_or(0);
    slot.swaps.plan(lane, has_swaps ? pivots_of(step.panel) : std::span<Index>(), step.panel.begin);
  }

  /// Cuts the rows of U12 into the parts that each lie on one process row.
  std::vector<Range> blocks_of_u(Range panel) const {
    return has_many_process_rows() ? blocks_of(a_.rows, panel) : std::vector{panel};
  }

  /// Returns where this rank has U12 for some columns. Each column of A has a fixed place in the
  /// buffer, so the events that order the work on a column also protect that place.
  Block u12_of(Range panel, Range columns) const {
    const Block a12 = a_.part(panel, columns);
    if (!has_many_process_rows()) return a12;
    const Index offset = u_buffer_.rows * a_.local_column(columns.begin);
    // A message must be contiguous, so several block rows are stored by rows.
    if (a_.rows.block_end(panel.begin) < panel.end)
      return u_buffer_.shaped(a12.cols, panel.size(), offset).t();
    return u_buffer_.shaped_like(a12, panel.size(), a12.cols, offset);
  }

  std::span<Index> pivots_of(Range panel) {
    return std::span(factors_.pivots).subspan(panel.begin, panel.size());
  }

  GridExecutor& executor_;
  PanelFetcher& fetcher_;
  View a_;
  Factors& factors_;
  const local::Multiplier& multiplier_;
  std::unique_ptr<LuPanel> panel_;
  bool has_new_pivots_ = false;  ///< Only the process column of the last panel has its pivots.
  std::vector<Slot> slots_;
  Block panel_swap_buffer_;  ///< The panel lane swaps rows while the exchange lane does.
  Block swap_buffer_;
  Block u_buffer_;
};

}  // namespace

std::unique_ptr<Algorithm> make_lu(const MethodSetup& setup) {
  return std::make_unique<LuAlgorithm>(setup);
}

}  // namespace rubato::dist
