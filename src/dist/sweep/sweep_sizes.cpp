#include "dist/sweep/sweep_sizes.hpp"

namespace rubato::dist {

namespace {

/// Returns the smaller dimension of the local trailing matrix at column `first`.
Index extent_at(Index first, const View& a) {
  return std::min((a.rows.size - first) / a.rows.ranks, (a.cols.size - first) / a.cols.ranks);
}

/// A step's panels are factored one after another while the previous update runs. The rule keeps
/// that update large enough to hide them.
void deepen(SweepSizes& sizes, local::BlockRule rule, const View& a) {
  sizes.depth_rule = rule;
  sizes.depth = sizes.width * std::max<Index>(rule.for_extent(extent_at(0, a)) / sizes.width, 1);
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

}  // namespace

std::vector<Index> SweepSizes::slot_widths() const {
  std::vector<Index> widths(1 + slots(), depth);
  widths[arrival_slot] = has_deep_steps() ? width : 0;
  return widths;
}

SweepSizes sizes_for(SizeChoice choice, const View& a, const local::Purpose& purpose,
                     const local::Tuning& tuning, bool is_out_of_core) {
  if (widest_panel(a) == 0) return plain_sizes(a);
  const SweepSizes native = choice == SizeChoice::plain
                                ? plain_sizes(a)
                                : native_sizes(a, purpose, tuning, is_out_of_core);
  const bool is_forced = purpose.arithmetic == Arithmetic::emulated;
  const bool tries = choice < SizeChoice::native && purpose.arithmetic == Arithmetic::automatic;
  const MethodTraits& traits = traits_of(purpose.method);
  if (!(is_forced || tries) || purpose.is_mixed || traits.pivots_columns()) return native;

  const local::EmulationTuning& emulation = tuning.emulation;
  const bool is_ample = choice == SizeChoice::emulated && !is_out_of_core;
  SweepSizes sizes = native;
  sizes.arithmetic = purpose.arithmetic;
  sizes.emulated_columns = emulation.piece_columns / (is_ample ? 1 : 4);
  if (choice < SizeChoice::native && may_have_deep_steps(a, purpose, is_out_of_core)) {
    // QR keeps a copy of each step's V, and its T costs more with the depth.
    const Index most = emulation.deepest_update / (is_ample && !traits.has_tau ? 1 : 2);
    // On one rank, LU has wide blocks instead, because its deep steps would need copies of L.
    if (a.grid->ranks.size() > 1)
      deepen(sizes, {tuning.depth.least, most, tuning.depth.count}, a);
    else if (!traits.pivots_rows())
      deepen(sizes, {tuning.depth.least, most, 4}, a);
  }
  const Index rows = a.rows.size / a.rows.ranks - sizes.depth;
  const Index cols =
      std::min((a.cols.size / a.cols.ranks - sizes.depth) / 2, sizes.emulated_columns);
  const bool pays = std::min(rows, cols) > 0 &&
                    emulation.suits_factorization(a.type(), a.rows.size / a.rows.ranks,
                                                  a.cols.size / a.cols.ranks) &&
                    emulation.pays(a.type(), rows, cols, sizes.depth);
  return is_forced || pays ? sizes : native;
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
