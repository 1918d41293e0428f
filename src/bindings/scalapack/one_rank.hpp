// The one-rank path. A tiny call costs more in messages than in arithmetic, so the grid's first
// rank gathers the arrays, makes the same call alone, and scatters the results.
#pragma once

#include <functional>

#include "bindings/scalapack/drivers.hpp"

namespace rubato::scalapack {

/// Collective. If `compute` throws, the first rank rethrows and the others return `other_failure`.
Computed compute_on_one_rank(
    const Request& request, const BlacsGrid& grid,
    const std::function<Computed(const Request&, const BlacsGrid&)>& compute);

}  // namespace rubato::scalapack
