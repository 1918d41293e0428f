// Applies LU's row interchanges to the columns that the sweep has not applied them to.
#pragma once

#include "dist/methods/setup.hpp"
#include "dist/out_of_core/slab_streamer.hpp"
#include "dist/permute/row_permutation.hpp"
#include "dist/sweep/stages.hpp"

namespace rubato::dist {

/// A step swaps rows only in its trailing columns. The columns to its left get all their swaps
/// here, at the end. A finished panel thus stays unchanged while other lanes or later slabs read
/// it, and each row of L moves once.
class LateSwaps {
 public:
  LateSwaps(const MethodSetup& setup, SlabStreamer& streamer);

  /// Applies to every column the interchanges that it lacks, of all those chosen so far. Out of
  /// core, the columns pass through the `buffers`, each of which holds a panel.
  void apply(std::span<const Block> buffers);

 private:
  GridExecutor& executor_;
  SlabStreamer& streamer_;
  View a_;
  Factors& factors_;
  std::optional<Destinations> destinations_;
  std::optional<RowPermuter> permuter_;
};

}  // namespace rubato::dist
