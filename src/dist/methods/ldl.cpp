// The symmetric indefinite factorization P A P^T = L D L*, where * is the transpose or the adjoint.
// L is unit lower triangular, and D has blocks of order 1 and 2. Each step takes the trailing
// matrix A22, of which only the lower triangle is used:
//
//   choose pivots anywhere in A22, and compute their columns of L and of W = L D    (ldl_panel.hpp)
//   interchange rows and columns, to bring the pivots first
//   A22 = A22 - L W*
//
// Nearly all of the arithmetic is in the last line. Its first columns are updated first, because
// the next step usually finds all of its pivots there, and can then run beside the rest.
#include <map>

#include "dist/blas/summa.hpp"
#include "dist/methods/algorithm.hpp"
#include "dist/methods/ldl_panel.hpp"
#include "dist/out_of_core/slab_streamer.hpp"
#include "dist/permute/row_permutation.hpp"

namespace rubato::dist {

namespace {

class SymmetricIndefinite : public Algorithm {
 public:
  explicit SymmetricIndefinite(const MethodSetup& setup)
      : executor_(setup.executor),
        a_(setup.a),
        factors_(setup.factors),
        multiplier_(setup.multiplier),
        panel_(setup),
        deepest_(setup.sizes().depth + 1),
        exchange_(setup.workspace, a_, 2 * deepest_) {
    Workspace& workspace = setup.workspace;
    const Index order = std::min(executor_.tuning().diagonal_square, a_.rows.size);
    square_ = workspace.on_device(a_.type(), order, order);
    moved_rows_ = workspace.on_device(a_.type(), exchange_.buffer_rows(), deepest_);
    w_by_cols_ =
        workspace.on_device(a_.type(), copies_w() ? aligned_rows(a_.local.cols) : 0, deepest_);
    packed_ = workspace.on_device(a_.type(), a_.rows.ranks > 1 ? a_.local.cols : 0, deepest_);
  }

  /// A block of order 2 may take a step one column past its panels.
  Index factor_slab(const Sweep& sweep, std::span<const Range> panels, Index n) override {
    SweepMonitor& monitor = *sweep.monitor;
    const StepLabels label(executor_.scheduler(), &monitor);
    sweep.streamer->await(lane(), a_.all_cols());
    if (factors_.d.symmetry == Symmetry::hermitian) drop_imaginary_parts();
    std::optional<std::pair<Range, StepEvents>> unreported;
    const auto report = [&] {
      if (!unreported) return;
      const auto& [columns, events] = *unreported;
      for (const Event& event : {events.near.end, events.far.end})
        executor_.scheduler().wait(event, "the lane has drained");
      monitor.step_done(columns, n, events, 0);
      monitor.report_progress();
    };

    // The next step takes its candidates from these columns, unless it has to search.
    const Index urgent = sweep.sizes.look_ahead > 0 ? sweep.sizes.depth + 2 * panel_.width() : n;
    Index factored = 0;
    bool is_finite = true;
    for (Index k = 0; const std::span<const Range> some : steps_of(panels, a_, sweep.sizes)) {
      const Range columns = columns_of(some);
      Span panel{lane().record(), lane().record()};
      while (is_finite && factors_.d.order() < columns.end) {
        label(Stage::panel, k);
        const Index first = factors_.d.order();
        is_finite = panel_.factor(trailing(first), pending_, columns.end - first, factors_.d);
        if (!is_finite) break;
        pending_.await(lane());
        interchange(first);
        store_l(first);
        panel.end = lane().record();
        label(Stage::update, k);
        update(first, urgent);
      }
      label(Stage::none, k++);
      report();
      unreported = {columns,
                    {panel,
                     {panel.end, executor_.near_lane().record()},
                     {panel.end, executor_.far_lane().record()}}};
      factored += std::ssize(some);
      if (!is_finite || monitor.stop_reason() != StopReason::none) break;
    }
    report();
    return factored;
  }

  /// If A was not finite, the rest of D is NaN.
  void replicate() override {
    local::BlockDiagonal& d = factors_.d;
    for (Index i = d.order(); i < a_.rows.size; ++i) factors_.pivots[i] = i + 1;
    d.diagonal.resize(a_.rows.size, NAN);
    d.subdiagonal.resize(a_.rows.size);
    const int root = a_.grid->ranks.front();
    executor_.all_ranks().broadcast(std::span(factors_.pivots), root);
    for (auto* entries : {&d.diagonal, &d.subdiagonal})
      executor_.all_ranks().broadcast(std::span(*entries), root);
    factors_.info = d.first_singular_block(a_.type());
  }

 private:
  Lane& lane() { return executor_.panel_lane(); }
  /// One rank can use W in place, but the BLAS cannot conjugate it in a transposed product.
  bool copies_w() const { return a_.grid->ranks.size() > 1 || a_.local.transposed; }
  View trailing(Index first) const { return a_.sub(a_.rows_from(first), a_.rows_from(first)); }

  void drop_imaginary_parts() {
    if (!has_imaginary_part(a_.type())) return;
    for (const Range block : diagonal_blocks_of(a_, a_.all_cols()))
      lane().fill(as_real(a_.part(block, block).diagonal()).row_range(1, 2), 0);
  }

  /// Records LAPACK's interchanges for the step's pivots, and applies them to L, W and the trailing
  /// matrix. The pivots' own rows and columns of that are no longer needed.
  void interchange(Index first) {
    const Index count = std::ssize(panel_.pivots());
    // These two are inverse permutations, of which only the changes are listed.
    std::map<Index, Index> place_of;
    std::map<Index, Index> index_at;
    for (Index i = 0; i < count; ++i) {
      const Index pivot = panel_.pivots()[i];
      const Index place = place_of.contains(pivot) ? place_of[pivot] : pivot;
      const Index displaced = index_at.contains(i) ? index_at[i] : i;
      place_of[displaced] = place;
      index_at[place] = displaced;
      factors_.pivots[first + i] = first + place + 1;
    }
    std::vector<Index> from;
    std::vector<Index> to;
    for (const auto& [place, index] : index_at) {
      if (place < count) continue;
      from.push_back(index);
      to.push_back(place);
    }
    panel_.columns().move(trailing(first), from, to);

    exchange_.plan(lane(),
                   moves_of_panel(a_.rows, std::span(factors_.pivots).subspan(first, count), first),
                   first);
    for (const Block& part : {panel_.l(), panel_.w(), a_.part(a_.rows_from(first), {0, first})}) {
      for (const Range cols : pieces_of({0, part.cols}, deepest_))
        exchange_.apply(executor_, lane(), part.col_range(cols), moved_rows_);
    }
  }

  void store_l(Index first) {
    const View a22 = trailing(first);
    const Block l = panel_.l();
    for (const Range block : diagonal_blocks_of(a22, {0, l.cols})) {
      if (!a22.cols.is_mine(block.begin)) continue;
      const Range below = a22.rows_from(block.end);
      const Block own = l.col_range(block);
      lane().add(1, rows_of(own, a22.rows, block), 0, a22.part(block, block), Part::lower);
      lane().copy(rows_of(own, a22.rows, below), a22.part(below, block));
    }
  }

  /// A22 = A22 - L W*. The panel lane waits only for the first `urgent` columns.
  void update(Index first, Index urgent) {
    const View a22 = trailing(factors_.d.order());
    const auto below = [&](const Block& all) {
      return rows_from_first(all, a_.rows, first, a_.rows_from(factors_.d.order()));
    };
    const bool conjugates = factors_.d.symmetry == Symmetry::hermitian;
    Block w = below(conjugates ? panel_.w().conj() : panel_.w());
    if (copies_w()) {
      const Block by_cols = w_by_cols_.shaped(aligned_rows(a22.local.cols), w.cols);
      transpose_panel(executor_, lane(), a_.down_column(), a22.rows, w, a22.cols, by_cols, packed_);
      w = by_cols;
    }
    Lane& near = executor_.near_lane();
    Lane& far = executor_.far_lane();
    for (Lane* each : {&near, &far}) each->wait(lane().record(), "the panel has arrived");
    const auto update_columns = [&](Range columns) -> PendingUpdate {
      const Range rows = a22.rows_from(columns.begin);
      multiply_into_part(executor_, multiplier_, -1, rows_of(below(panel_.l()), a22.rows, rows),
                         rows_of(w, a22.cols, columns).t(), 1, a22.sub(rows, columns), Part::lower,
                         square_);
      return {columns.begin, {near.record(), far.record()}};
    };
    const Index cut = std::min(urgent, a22.cols.size);
    update_columns({0, cut}).await(lane());
    pending_ = update_columns({cut, a22.cols.size});
  }

  GridExecutor& executor_;
  View a_;
  Factors& factors_;
  const local::Multiplier& multiplier_;
  LdlPanel panel_;
  Index deepest_;
  PendingUpdate pending_;
  RowExchange exchange_;
  Block square_, moved_rows_, w_by_cols_, packed_;
};

}  // namespace

std::unique_ptr<Algorithm> make_ldl(const MethodSetup& setup) {
  return std::make_unique<SymmetricIndefinite>(setup);
}

}  // namespace rubato::dist
