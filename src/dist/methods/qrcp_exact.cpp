// QR with exact column pivoting: A P = Q R, where each pivot is the column of
// largest remaining norm.
//
// Within a block of columns the update is deferred (Quintana-Orti, Sun and Bischof). The stored
// trailing matrix A is unchanged, and the true one is A - V F^T. For each column of the block:
//
//   p = the column of largest norm
//   c = A(:, p) - V F(p, :)^T
//   v, tau = the Householder reflector of c
//   f^T = conj(tau) v^H (A - V F^T)
//   V = [V v], F = [F f], and the norms are downdated.
//
// The block ends with A = A - V F^T and the column swaps. Until then no column moves, and an
// allreduce along the process row delivers c. So the hosts need the pivots only once in each block.
#include "dist/methods/algorithm.hpp"
#include "dist/methods/column_order.hpp"
#include "local/ops/column_arithmetic.hpp"
#include "local/runtime/small_transfers.hpp"

namespace rubato::dist {

namespace {

class ExactPivoting : public Algorithm {
 public:
  explicit ExactPivoting(const MethodSetup& setup)
      : executor_(setup.executor),
        a_(setup.a),
        tau_(setup.factors.householder.tau),
        order_(setup, 0),
        widest_(
            std::min({executor_.tuning().block.most / 4, Index{64}, a_.rows.size, a_.cols.size})),
        width_(widest_),
        chosen_(setup.workspace, Type::index, widest_),
        scalars_(setup.workspace, a_.type(), 2 * widest_) {
    Workspace& workspace = setup.workspace;
    v_ = workspace.on_device(a_.type(), a_.local.rows, widest_);
    f_ = workspace.on_device(a_.type(), a_.local.cols, widest_);
    conjugate_ = workspace.on_device(a_.type(), has_imaginary_part(a_.type()) ? a_.local.rows : 0);
    f_row_ = workspace.on_device(a_.type(), widest_);
    products_ = workspace.on_device(a_.type(), a_.local.cols + widest_, 2);
    squares_ = workspace.on_device(Type::d, local::SafeSquares::doubles, a_.local.cols);
    norms_ = workspace.on_device(Type::d, local::ColumnNorm::doubles, a_.local.cols);
    candidates_ = workspace.on_device(Type::d, local::ColumnCandidate::doubles, a_.cols.ranks);
  }

  /// Each pivot depends on all the trailing columns, so there is no look-ahead, and all the work
  /// is in the panel lane. The panels only set how often the observers are called.
  Index factor_slab(const Sweep& sweep, std::span<const Range> panels, Index n) override {
    SweepMonitor& monitor = *sweep.monitor;
    Lane& lane = executor_.panel_lane();
    const StepLabels label(executor_.scheduler(), &monitor);
    Index k = 0;
    for (; k < std::ssize(panels) && !is_done_ && monitor.stop_reason() == StopReason::none; ++k) {
      label(Stage::panel, k);
      const Event begin = lane.record();
      factor_columns(lane, panels[k]);
      const Event end = lane.record();
      label(Stage::none, k);
      executor_.scheduler().wait(end, "the pivoted columns are factored");
      monitor.step_done(panels[k], n, {{begin, end}, {end, end}, {end, end}}, 0);
      monitor.report_progress();
    }
    return k;
  }

  void replicate() override {
    order_.replicate();
    executor_.all_ranks().sum(std::span(tau_));
  }

 private:
  /// Factors some columns in blocks. A block ends early when a downdated norm becomes unreliable.
  void factor_columns(Lane& lane, Range columns) {
    for (Index first = columns.begin; first < columns.end && !is_done_;) {
      const Range block{first, std::min(first + width_, columns.end)};
      begin_block(lane, first);
      for (Index j = block.begin; j < block.end; ++j) {
        select_pivot(lane, first, j);
        reflect(lane, first, j);
      }
      const std::vector<Index> places = allreduce_pivots(lane, block);
      end_block(lane, first, places);
      first += std::ssize(places);
      // The work for the columns after an early end is wasted, so the width adapts: the next block
      // is twice as wide as what this one achieved.
      width_ = std::min(2 * std::max<Index>(std::ssize(places), first == block.end ? width_ : 1),
                        widest_);
    }
  }

  /// Returns this rank's part of the trailing matrix of the block at `first`, from `row` down.
  Block trailing(Index first, Index row) const {
    return a_.part(a_.rows_from(row), {first, a_.cols.size});
  }
  /// Returns this rank's part of some columns of V, from `row` down.
  Block reflectors(Index row, Range columns) const {
    return v_.rows_from(a_.rows.local(row)).col_range(columns);
  }

  /// Recomputes the column norms, which costs as much as the products for one column.
  void begin_block(Lane& lane, Index first) {
    const Block a = trailing(first, first);
    lane.submit(local::Squares{a, squares_.col_range(0, a.cols)});
    executor_.sum(lane, a_.down_column(), squares_.col_range(0, a.cols));
    lane.fill(reflectors(first, {0, width_}), 0);
  }

  /// Chooses pivot j, and leaves its updated column c in the next column of V.
  void select_pivot(Lane& lane, Index first, Index j) {
    const Index i = j - first;
    const Block a = trailing(first, j);
    const Block norms = norms_.col_range(0, a.cols);
    const Axis cols = a_.cols.slice(first, a_.cols.size - first);
    Range eligible{0, a.cols};
    if (const auto place = order_.place_of_leading(j))
      eligible = {cols.local(*place - first), cols.local(*place - first + 1)};
    lane.submit(local::FindPivotColumn{candidates_, cols.me, cols, eligible, norms,
                                       squares_.col_range(0, i == 0 ? a.cols : 0)});
    // One process row decides, in case the process rows have rounded differently.
    executor_.broadcast(lane, a_.down_column(), candidates_, a_.rows.owner(first));
    executor_.sum(lane, a_.along_row(), candidates_);

    // c = A(:, p) - V F(p, :)^T on the owner of column p. The other ranks add zeros.
    const Block column = reflectors(j, {i, i + 1});
    const Block f_row = f_row_.row_range(0, i);
    lane.submit(local::TakeColumn{chosen_.on_device().row_range(i, i + 1), candidates_, cols.me, a,
                                  f_.sub(0, 0, a.cols, i), norms, column, f_row});
    lane.gemm(-1, reflectors(j, {0, i}), f_row, 1, column);
    executor_.sum(lane, a_.along_row(), column);
  }

  /// Turns c into the reflector v, and computes f. One allreduce down the process column is enough
  /// for both. It carries c^H A and c^H V over the rows below the diagonal, and row j of A and V.
  void reflect(Lane& lane, Index first, Index j) {
    const Index i = j - first;
    const Block a = trailing(first, j);
    const Block v = reflectors(j, {0, i + 1});
    const Index diagonal_rows = local_count(a_.rows, {j, j + 1});
    const Block tail = v.rows_from(diagonal_rows).col_range(i, i + 1);
    const Block conjugate = conjugate_.empty() ? tail : conjugate_.row_range(0, tail.rows);
    lane.copy(tail.conj(), conjugate);

    const Block products = products_.shaped(a.cols + v.cols, 2);
    const Block with_a = products.row_range(0, a.cols);
    const Block with_v = products.rows_from(a.cols);
    if (diagonal_rows == 0) lane.fill(products.col_range(1, 2), 0);
    for (const auto& [matrix, result] : {std::pair{a, with_a}, std::pair{v, with_v}}) {
      lane.gemm(1, matrix.rows_from(diagonal_rows).t(), conjugate, 0, result.col_range(0, 1));
      lane.copy(matrix.row_range(0, diagonal_rows).t(), result.col_range(1, 1 + diagonal_rows));
    }
    executor_.sum(lane, a_.down_column(), products);

    // Turn the products with A into those with A - V F^T.
    lane.gemm(-1, f_.sub(0, 0, a.cols, i), with_v.row_range(0, i), 1, with_a);
    lane.submit(local::ReflectColumn{scalars_.on_device().row_range(2 * i, 2 * i + 2), candidates_,
                                     with_a, with_v.rows_from(i), v.col_range(i, i + 1),
                                     diagonal_rows > 0, f_.sub(0, i, a.cols, 1),
                                     norms_.col_range(0, a.cols)});
  }

  /// Returns, on all ranks, the current positions of the block's pivot columns that are to be kept.
  /// The owner of the diagonal block supplies them, and any rank may report a failure.
  std::vector<Index> allreduce_pivots(Lane& lane, Range block) {
    enum { failed, taken, significant, first_place };
    std::vector<Index> message(first_place + block.size());
    const bool is_root = a_.holds_diagonal(block.begin);
    chosen_.download(lane, block.size());
    scalars_.download(lane, 2 * block.size());
    const Block scalars = scalars_.await(executor_.scheduler()).shaped(2, block.size()).t();
    const Index* chosen = chosen_.await(executor_.scheduler()).as<Index>();
    message[failed] = executor_.scheduler().is_computing() ? 0 : 1;
    for (Index& i = message[taken]; is_root && i < block.size(); ++i) {
      if (chosen[i] < 1 || chosen[i] > a_.cols.size - block.begin) break;
      message[first_place + i] = block.begin + chosen[i] - 1;
    }
    const auto places = [&] { return std::span(message).subspan(first_place, message[taken]); };
    message[significant] = order_.count_significant(places(), scalars.col_range(1, 2));
    executor_.host_collectives().allreduce_max(message);

    is_done_ = message[failed] != 0;
    if (is_done_) return {};
    if (places().empty()) throw std::logic_error("fresh norms have chosen no column");
    is_done_ = !order_.note_significant(block.begin, places(), message[significant]);
    const std::span<Index> kept = places().first(message[is_done_ ? significant : taken]);
    for (Index i = 0; is_root && i < std::ssize(kept); ++i)
      tau_[block.begin + i] = local::entry(scalars, i, 0);
    return {kept.begin(), kept.end()};
  }

  void end_block(Lane& lane, Index first, std::span<const Index> places) {
    const Range block{first, first + std::ssize(places)};
    if (places.empty()) return;
    const Block a = trailing(first, first);
    // A = A - V F^T
    lane.gemm(-1, reflectors(first, {0, block.size()}), f_.sub(0, 0, a.cols, block.size()).t(), 1,
              a);
    order_.move_to_front(lane, first, places);
    order_.note_factored(block.end);
    if (!a_.cols.is_mine(first)) return;

    // Store V below the diagonal, and R's diagonal on it.
    for (Index j = block.begin; j < block.end; ++j) {
      lane.copy(reflectors(j + 1, {j - first, j - first + 1}),
                a_.part(a_.rows_from(j + 1), {j, j + 1}));
    }
    const Block diagonal = a_.part(block, block).diagonal();
    lane.copy(scalars_.on_device().shaped(2, diagonal.cols).row_range(1, 2), diagonal);
  }

  GridExecutor& executor_;
  View a_;
  std::vector<Number>& tau_;
  ColumnOrder order_;
  Index widest_;
  Index width_;                    ///< The width of the next block.
  bool is_done_ = false;           ///< The rank has been found, or some process has failed.
  local::ReadbackBuffer chosen_;   ///< The pivots, counted from 1 in the trailing matrix.
  local::ReadbackBuffer scalars_;  ///< Each column's tau and diagonal entry of R.
  Block v_, f_, conjugate_, f_row_, products_;
  Block squares_, norms_, candidates_;
};

}  // namespace

std::unique_ptr<Algorithm> make_exact_qrcp(const MethodSetup& setup) {
  return std::make_unique<ExactPivoting>(setup);
}

}  // namespace rubato::dist
