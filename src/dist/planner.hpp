// Choosing the best way to factor that fits on every rank. Both calls are collective over the
// context, allocate nothing, and throw OutOfMemory if there is none.
#pragma once

#include "dist/factors.hpp"

namespace rubato::dist {

/// Factors that are yet to be computed. If their plan has a copy, that is yet to be allocated.
Factors plan_factors(Runtime& runtime, Method method, const View& a, const FactorOptions& options);

Forecast forecast(Runtime& runtime, const Problem& problem, const FactorOptions& options);

}  // namespace rubato::dist
