// Lets the programs create a matrix on the GPUs, where `solve` would otherwise upload it.
#pragma once

#include "rubato/plan.hpp"

namespace rubato {
inline namespace internal {

/// Collective. Returns true if every rank works on a GPU, and the problem's matrix fits there in
/// the forecast's layout, beside a copy to factor.
RUBATO_API bool fits_on_gpus(const Context& context, const Problem& problem,
                             const Forecast& forecast);

}  // namespace internal
}  // namespace rubato
