// Chooses the fastest way to factor a matrix that fits in the memory of every rank.
//
//   1. List the candidates, best first (see candidates.hpp).
//   2. Find what each needs, by constructing the real driver on a workspace that only counts bytes.
//   3. Take the first that fits the budget. Out of core, widen its slabs as far as they still fit.
//
// All calls are collective over the context. Except for `upload_if_fits`, they allocate no matrix
// or workspace, and throw OutOfMemory if no candidate fits.
#pragma once

#include "dist/sweep/factors.hpp"

namespace rubato::dist {

/// Returns factors that have a plan, but are not computed yet. If the plan needs a copy of A, the
/// caller must allocate it.
Factors plan_factors(Runtime& runtime, Method method, const View& a, const FactorOptions& options);

/// Plans the factorization of a copy of A in the back end's memory, which is to be the working
/// matrix. In mixed precision the copy is in single precision.
Factors plan_copy(Runtime& runtime, Method method, const View& a, Precision precision,
                  FactorOptions options, Index other_host_bytes = 0);

/// Returns true if A, in this type, fits on the GPUs beside the copy that `plan_copy` planned.
bool fits_beside(Runtime& runtime, Type type, const Factors& planned);

/// Copies A to the GPUs if it `fits_beside` the planned copy, and otherwise
/// returns A itself. A GPU reads a matrix twenty times as fast as its host does.
Working upload_if_fits(Runtime& runtime, const View& a, const Factors& planned);

/// Plans for a matrix that does not exist yet, and also chooses its block size and memory.
Forecast forecast(Runtime& runtime, const Problem& problem, const FactorOptions& options);

}  // namespace rubato::dist
