// What a factorization is constructed from. Its constructor allocates all that it will need.
#pragma once

#include <span>

#include "dist/matrix/panels.hpp"
#include "dist/redistribute/panel_fetcher.hpp"
#include "dist/sweep/factors.hpp"
#include "local/algorithms/panel_runner.hpp"
#include "local/algorithms/updater.hpp"

namespace rubato::dist {

/// What the factorization of single panels needs.
struct PanelSetup {
  GridExecutor& executor;
  Workspace& workspace;
  const View& a;                  ///< The matrix in the back end's memory, in square blocks.
  std::span<const Range> panels;  ///< The columns of each panel.
  const Plan& plan;

  bool has_host_panels() const { return plan.panel == PanelPlacement::host; }
};

struct MethodSetup : PanelSetup {
  PanelFetcher& fetcher;  ///< It supplies factored panels, which need not be in `a` any more.
  Factors& factors;
  const local::Multiplier& multiplier;

  const SweepSizes& sizes() const { return factors.sizes; }

  /// Makes the updater for one slot. In mixed precision on a GPU, it splits its operands into pairs
  /// of FP16 numbers, which is safe while their entries stay within `bounds`.
  local::Updater updater(Index width, local::Updater::Bounds bounds,
                         local::ErrorBound error_bound) const {
    const bool splits = plan.precision == Precision::mixed && a.local.on_device();
    return {workspace, multiplier, error_bound,
            a.local,   width,      splits ? std::optional(bounds) : std::nullopt};
  }
};

}  // namespace rubato::dist
