// Solving to double precision with factors in single.
#pragma once

#include "dist/solve/low_factors.hpp"

namespace rubato::dist {

struct Refined {
  bool has_converged = true;
  Index iterations = 0;  ///< Of the column that took most.
};

/// Collective. B = inv(op(A)) B, in any layout and memory. Unless every column converges, or if it
/// throws OutOfMemory, B stays as it was.
Refined refine(Runtime& runtime, LowFactors& low, Op op, const View& b);

}  // namespace rubato::dist
