// The sizes and the layout that the eigensolver works with.
#pragma once

#include <functional>
#include <optional>

#include "dist/matrix/view.hpp"
#include "local/ops/diamonds.hpp"
#include "local/tuning.hpp"

namespace rubato::dist {

/// A stage calls this now and then, with the share of its work that is done.
using StageProgress = std::function<void(double share)>;

struct EigenSizes {
  /// `band` and `block` are the user's wishes, which are rounded up to what the kernels take.
  EigenSizes(const local::Tuning& tuning, Type type, Index order, GridShape grid,
             std::optional<Index> band, std::optional<Index> block);

  /// A band of 1 means that one rank reduces A to tridiagonal form in one stage.
  local::Diamonds diamonds;
  // These are multiples of the band.
  Index block;
  Index depth;                   ///< The reduction to a band updates A after this many columns.
  Index strip;                   ///< Each of its products covers this many global columns.
  bool pipelines_chase = false;  ///< The ranks chase bulges together, and not in turns.

  bool is_one_stage() const { return diamonds.band == 1; }

  /// Returns the layout of A. Its rows are shifted so that the part below the band, which holds the
  /// first stage's reflectors, starts with a whole block.
  View layout_of_a(const Grid& grid, Type type, Memory memory) const;
  /// Returns that part of A.
  View below_band(const View& a) const;
};

}  // namespace rubato::dist
