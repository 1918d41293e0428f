// Lets the distributed BLAS emulate their large products, if memory allows.
#pragma once

#include "dist/context/runtime.hpp"
#include "local/algorithms/multiplier.hpp"

namespace rubato::dist {

/// Returns the shape of a rank's part of C = A B, for `depth` columns of A.
inline local::ProductShape local_shape(const View& c, Index depth) {
  return {local::ceil_div(c.rows.size, c.rows.ranks), local::ceil_div(c.cols.size, c.cols.ranks),
          depth};
}

/// Returns true if the back end should emulate a call that takes local products of this shape,
/// whose depths sum to `total_depth`.
bool would_emulate(const Runtime& runtime, Type type, local::ProductShape shape, Index total_depth);

/// Returns a multiplier for the context's arithmetic, or a native one if any rank lacks the memory.
/// `shapes` has each lane's local product, and must be the same on all ranks. It is collective.
local::Multiplier multiplier_if_it_fits(Runtime& runtime, GridExecutor& executor,
                                        Workspace& workspace, Type type,
                                        const local::Multiplier::Shapes& shapes, Index total_depth);

}  // namespace rubato::dist
