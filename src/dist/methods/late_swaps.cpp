#include "dist/methods/late_swaps.hpp"

#include "dist/sweep/sweep.hpp"

namespace rubato::dist {

LateSwaps::LateSwaps(const StageSetup& setup)
    : team_(setup.team),
      ferry_(setup.ferry),
      a_(setup.a),
      factors_(setup.factors),
      destinations_(setup.workspace, a_.rows),
      permuter_(team_, setup.workspace, a_, a_.local.cols) {}

void LateSwaps::make(const PerSlot<Block>& rooms) {
  if (widest_panel(a_) == 0) return;
  std::vector<Stretch> stretches = factors_.state.stretches();
  std::ranges::stable_sort(stretches, std::greater(), &Stretch::swapped);
  Index first = factors_.state.factored();
  bool any_row_moves = false;
  PerSlot<Event> rooms_free;
  std::size_t turn = 0;
  for (const Stretch& stretch : stretches) {
    const auto pivots = std::span(factors_.pivots).first(first).subspan(stretch.swapped);
    destinations_.prepend(pivots, stretch.swapped);
    for (; first > stretch.swapped; --first) {
      any_row_moves = any_row_moves || factors_.pivots[first - 1] != first;
    }
    // In core, this is also L's way home.
    if (!any_row_moves && a_.is_folded()) continue;
    for (const Range block : own_blocks_of(a_.cols, stretch.columns)) {
      for (const Range columns : pieces_of(block, widest_panel(a_))) {
        const std::size_t slot = turn++ % panel_slots;
        ferry_.rework(team_.panel_lane(), a_.rows_from(first), columns, rooms[slot],
                      rooms_free[slot], [&](const Block& part) {
                        if (any_row_moves) permuter_.permute(part, destinations_, first);
                      });
      }
    }
  }
  destinations_.reset();
  factors_.state.note_swapped();
  team_.scheduler().finish();
}

}  // namespace rubato::dist
