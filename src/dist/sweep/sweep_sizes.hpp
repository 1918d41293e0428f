// The sizes of a sweep that are independent of the matrix's block size.
//
// A panel lies within one block column. A step factors one or several consecutive panels, and then
// applies them to the trailing columns together, in one update whose depth is their total width.
// Narrow panels shorten the critical path, and deep updates run faster.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "dist/matrix/panels.hpp"
#include "local/tuning.hpp"
#include "rubato/options.hpp"

namespace rubato::dist {

struct SweepSizes {
  Index width = 1;  ///< No panel is wider.
  Index depth = 1;  ///< No update is deeper.
  /// The panels may be this many steps ahead of the update that has started last.
  int look_ahead = 1;

  /// LU gathers a panel of up to this many rows on one rank, which is quicker for a short panel.
  Index gathered_rows = 0;
  /// It gives the depth of a deep step from the size of the local trailing matrix.
  local::BlockRule depth_rule{};
  Arithmetic arithmetic = Arithmetic::native;  ///< The Multiplier applies it to each product.
  /// If the updates are emulated, each takes this many local columns at once.
  Index emulated_columns = 0;

  bool has_deep_steps() const { return depth > width; }

  /// Each step in progress has a slot, which is a set of buffers for its panels. Besides the steps
  /// that look ahead, two are being applied, because the near lane may be ahead of the far lane.
  int slots() const { return look_ahead + 2; }

  /// The panels of a deep step arrive in this further slot, one at a time.
  static constexpr int arrival_slot = 0;
  int slot_of(Index step) const { return 1 + static_cast<int>(step % slots()); }

  /// Returns the number of columns in each slot. The arrival slot may have none.
  std::vector<Index> slot_widths() const;

  bool operator==(const SweepSizes&) const = default;
};

/// Returns the sizes that need the least memory: one block for each step.
inline SweepSizes plain_sizes(const View& a) { return {widest_panel(a), widest_panel(a)}; }

/// The planner takes the first of these that fits in memory.
enum class SizeChoice { emulated, emulated_in_less_memory, native, plain };
inline constexpr std::array size_choices{SizeChoice::emulated, SizeChoice::emulated_in_less_memory,
                                         SizeChoice::native, SizeChoice::plain};

/// Returns the sizes for a choice. The first two choices give the sizes of the third, unless the
/// purpose demands emulation, or allows it and it pays.
SweepSizes sizes_for(SizeChoice choice, const View& a, const local::Purpose& purpose,
                     const local::Tuning& tuning, bool is_out_of_core);

/// Returns the panels of each step. The steps get shallower as the trailing matrix shrinks.
std::vector<std::span<const Range>> steps_of(std::span<const Range> panels, const View& a,
                                             const SweepSizes& sizes);

inline Range columns_of(std::span<const Range> panels) {
  return {panels.front().begin, panels.back().end};
}

}  // namespace rubato::dist
