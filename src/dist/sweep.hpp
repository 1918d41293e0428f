// The one right-looking sweep with look-ahead. A factorization is its three stages.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "dist/ferry.hpp"

namespace rubato::dist {

/// Panels alive at once: two being applied, since the near lane may be a step ahead of the far one,
/// and one being factored.
inline constexpr int panel_slots = 3;

template <class T>
using PerSlot = std::array<T, panel_slots>;

template <class T>
using PerLane = std::array<T, Scheduler::lane_count>;

struct Step {
  Range panel;  ///< Its columns, and the rows of its diagonal block.
  int slot;     ///< Which buffers it is shared in.
};

/// Each stage enqueues its work on the lane that it is given. Every rank of the grid gets every
/// call.
class Stages {
 public:
  virtual ~Stages() = default;

  /// Factors the panel, whose columns are up to date, as far as that takes no wait on the host.
  virtual void factor(Lane& lane, const Step& step) = 0;

  /// Factors the rest. It is called once the device has the update to go on with, so it may make
  /// the host wait. Transfers that come late belong here too, since NCCL launches them in order.
  virtual void conclude(Lane& /*lane*/, const Step& /*step*/) {}

  /// Sends the factored panel to the ranks that will apply it.
  virtual void share(Lane& lane, const Step& step) = 0;

  /// Applies the shared panel to some columns. No rank holds more of them than `widest_update`.
  virtual void apply(Lane& lane, const Step& step, Range columns) = 0;

  /// For a step that is complete: LAPACK's `info` if this rank knows that the sweep cannot go on.
  virtual Index breakdown(const Step& /*step*/) { return 0; }
};

/// The panels of a matrix in square blocks.
std::vector<Range> panels_of(const View& a);

/// A block wide, unless a few such panels would be as large as a tall matrix itself.
Index widest_panel(const View& a);

/// The most local columns of `a` that one call of `apply` covers, on each lane.
PerLane<Index> widest_update(const Team& team, const View& a);

/// Factors A. Collective over the context; returns the first breakdown, or 0.
Index sweep(Team& team, const View& a, Stages& stages, Ferry& ferry, Method method,
            const FactorOptions& options);

/// Shares panels that are already factored, in the given order, and applies each to the columns of
/// C that `first_column` says it reaches. Collective over the context.
void replay(Team& team, std::span<const Range> panels, Stages& stages, const View& c,
            Index (*first_column)(Range panel));

}  // namespace rubato::dist
