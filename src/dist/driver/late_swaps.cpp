#include "dist/driver/late_swaps.hpp"

namespace rubato::dist {

LateSwaps::LateSwaps(const MethodSetup& setup, SlabStreamer& streamer)
    : executor_(setup.executor), streamer_(streamer), a_(setup.a), factors_(setup.factors) {
  // A matrix of one panel has no late swaps, but a checkpoint may have had narrower panels.
  const bool is_one_panel = setup.panels.size() == 1 && a_.cols.size <= a_.rows.size;
  if (is_one_panel && !factors_.run.resumed_from) return;
  // For a very tall matrix, a list of all rows would cost more than the factorization.
  const Index most_moves = 2 * a_.cols.size;
  if (a_.rows.size < 8 * most_moves) destinations_.emplace(setup.workspace, a_.rows);
  permuter_.emplace(executor_, setup.workspace, a_, a_.cols.block, most_moves);
}

void LateSwaps::apply(std::span<const Block> buffers) {
  if (widest_panel(a_) == 0) return;
  // Columns that have had s interchanges still need P_last ... P_(s+1). Taking them by decreasing s
  // lets one permutation grow to serve them all.
  std::vector<ColumnProgress> groups = factors_.state.column_progress();
  std::ranges::stable_sort(groups, std::greater(), &ColumnProgress::swapped);

  Index first = factors_.state.factored();  // The permutation has the swaps from this row on.
  bool any_row_moves = false;
  std::vector<Event> buffers_free(buffers.size());
  std::size_t turn = 0;
  for (const ColumnProgress& group : groups) {
    const auto pivots = std::span(factors_.pivots).first(first).subspan(group.swapped);
    if (destinations_) destinations_->prepend(pivots, group.swapped);
    for (; first > group.swapped; --first) {
      any_row_moves = any_row_moves || factors_.pivots[first - 1] != first;
    }
    // In core, `modify` is also what writes L back to the caller, so it runs even without swaps.
    if (!any_row_moves && a_.is_windowed()) continue;
    // The columns right of a wide matrix's last panel have no rows left to swap.
    if (first == a_.rows.size || local_count(a_.cols, group.columns) == 0) continue;
    const auto later = std::span(factors_.pivots).first(factors_.state.factored()).subspan(first);
    std::vector<Move> few_moves;
    std::span<const Move> moves;
    if (any_row_moves && destinations_) moves = destinations_->moves(first);
    if (any_row_moves && !destinations_) moves = few_moves = moves_of_panel(a_.rows, later, first);
    for (const Range block : own_blocks_of(a_.cols, group.columns)) {
      for (const Range columns : pieces_of(block, factors_.sizes.width)) {
        const std::size_t slot = turn++ % buffers.size();
        streamer_.modify(executor_.panel_lane(), a_.rows_from(first), columns, buffers[slot],
                         buffers_free[slot], [&](const Block& part) {
                           if (any_row_moves) permuter_.value().permute(part, moves, first);
                         });
      }
    }
  }
  if (destinations_) destinations_->reset();
  factors_.state.note_swapped();
  executor_.scheduler().finish();
}

}  // namespace rubato::dist
