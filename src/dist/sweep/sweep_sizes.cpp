#include "dist/sweep/sweep_sizes.hpp"

namespace rubato::dist {

namespace {

/// Returns the smaller dimension of the local trailing matrix at column `first`.
Index extent_at(Index first, const View& a) {
  return std::min((a.rows.size - first) / a.rows.ranks, (a.cols.size - first) / a.cols.ranks);
}

/// A step's panels are factored one after another while the previous update runs. The rule keeps
/// that update large enough to hide them. No step has more panels than the matrix.
void deepen(SweepSizes& sizes, local::BlockRule rule, const View& a) {
  sizes.depth_rule = rule;
  const Index panels = local::ceil_div(std::min(a.rows.size, a.cols.size), sizes.width);
  sizes.depth =
      sizes.width * std::clamp<Index>(rule.for_extent(extent_at(0, a)) / sizes.width, 1, panels);
}

/// The error of mixed precision grows with the depth, and out of core the memory is better spent
/// on the slab. Column pivoting chooses one panel at a time. A tall matrix whose panels have been
/// narrowed to save memory keeps them.
bool may_have_deep_steps(const View& a, const local::Purpose& purpose, bool is_out_of_core) {
  return !purpose.is_hybrid && !purpose.is_mixed && !is_out_of_core &&
         !traits_of(purpose.method).pivots_columns() &&
         widest_panel(a) >= std::min({a.cols.block, a.rows.size, a.cols.size});
}

SweepSizes native_sizes(const View& a, const local::Purpose& purpose, const local::Tuning& tuning,
                        bool is_out_of_core) {
  SweepSizes sizes = plain_sizes(a);
  // One rank takes any block size for free.
  if (a.grid->ranks.size() == 1 || purpose.is_hybrid) return sizes;
  if (traits_of(purpose.method).pivots_rows() && a.rows.ranks > 1)
    sizes.gathered_rows =
        std::min(tuning.gathered_rows_for(a.grid->is_within_node(a.down_column())), a.rows.size);
  if (!may_have_deep_steps(a, purpose, is_out_of_core)) return sizes;
  sizes.width = local::ceil_div(sizes.width, local::ceil_div(sizes.width, tuning.block.most));
  deepen(sizes, tuning.depth, a);
  return sizes;
}

/// Deepens the updates of `sizes` for emulation, to at most `most`.
void deepen_for_emulation(SweepSizes& sizes, const View& a, Method method,
                          const local::Tuning& tuning, Index most) {
  if (a.grid->ranks.size() == 1) {
    // One rank keeps its workspace small. Its blocks are wide enough, except for QR's.
    if (traits_of(method).emulated_block != nullptr) return;
    sizes.width = local::ceil_div(sizes.width, local::ceil_div(sizes.width, tuning.block.most / 2));
    most = tuning.emulation.deepest_update / 2;
  }
  deepen(sizes, {.least = tuning.depth.least, .most = most, .count = 4}, a);
}

/// Judges by the first update. Each of the two update lanes takes half of its columns.
bool emulation_pays(const SweepSizes& sizes, const View& a, const local::EmulationTuning& tuning) {
  const Index m = a.rows.size / a.rows.ranks;
  const Index n = a.cols.size / a.cols.ranks;
  const Index columns = std::min((n - sizes.depth) / 2, sizes.emulated_columns);
  return m > sizes.depth && columns > 0 && tuning.suits_factorization(a.type(), m, n) &&
         tuning.pays(a.type(), m - sizes.depth, columns, sizes.depth);
}

}  // namespace

std::vector<Index> SweepSizes::slot_widths() const {
  std::vector<Index> widths(1 + slots(), depth);
  widths[arrival_slot] = has_deep_steps() ? width : 0;
  return widths;
}

SweepSizes sizes_for(SizeChoice choice, const View& a, const local::Purpose& purpose,
                     const local::Tuning& tuning, bool is_out_of_core) {
  if (widest_panel(a) == 0) return plain_sizes(a);
  const bool is_plain = choice == SizeChoice::plain;
  const SweepSizes native =
      is_plain ? plain_sizes(a) : native_sizes(a, purpose, tuning, is_out_of_core);
  const bool has_room = !is_plain && choice != SizeChoice::native;
  const bool is_forced = purpose.arithmetic == Arithmetic::emulated;
  const bool tries = is_forced || (has_room && purpose.arithmetic == Arithmetic::automatic);
  if (!tries || purpose.is_mixed || traits_of(purpose.method).pivots_columns()) return native;

  SweepSizes sizes = native;
  sizes.arithmetic = purpose.arithmetic;
  // The second choice halves the buffers in both directions. Out of core, the slab needs the room.
  const Index divisor = choice == SizeChoice::emulated ? 1 : 2;
  sizes.emulated_columns = tuning.emulation.piece_columns / (is_out_of_core ? 4 : divisor);
  if (has_room && may_have_deep_steps(a, purpose, is_out_of_core))
    deepen_for_emulation(sizes, a, purpose.method, tuning,
                         tuning.emulation.deepest_update / divisor);
  return is_forced || emulation_pays(sizes, a, tuning.emulation) ? sizes : native;
}

std::vector<std::span<const Range>> steps_of(std::span<const Range> panels, const View& a,
                                             const SweepSizes& sizes) {
  std::vector<std::span<const Range>> steps;
  while (!panels.empty()) {
    const Index first = panels.front().begin;
    const Index end =
        first + std::min(sizes.depth, sizes.depth_rule.for_extent(extent_at(first, a)));
    std::size_t count = 1;
    while (sizes.has_deep_steps() && count < panels.size() && panels[count].end <= end) ++count;
    steps.push_back(panels.first(count));
    panels = panels.subspan(count);
  }
  return steps;
}

}  // namespace rubato::dist
