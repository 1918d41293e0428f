// Choosing the best way to factor that fits on every rank. All calls are collective over the
// context, allocate nothing, and throw OutOfMemory if there is none.
#pragma once

#include "dist/sweep/factors.hpp"

namespace rubato::dist {

/// Factors that are yet to be computed. If their plan has a copy, that is yet to be allocated.
Factors plan_factors(Runtime& runtime, Method method, const View& a, const FactorOptions& options);

/// The same for a copy of A in single precision and in core, which is their working matrix.
Factors plan_low_factors(Runtime& runtime, Method method, const View& a, FactorOptions options,
                         Index other_host_bytes = 0);

Forecast forecast(Runtime& runtime, const Problem& problem, const FactorOptions& options);

}  // namespace rubato::dist
