// A tiny call costs more in messages than in arithmetic. So the grid's first rank gets its arrays,
// makes the same call alone, and hands the results back.
#pragma once

#include <functional>

#include "bindings/scalapack/request.hpp"
#include "rubato/types.hpp"

namespace rubato::scalapack {

/// Collective. What `compute` throws is thrown on the first rank, and the others get
/// `other_failure`.
Index compute_on_one_rank(const Request& request, const BlacsGrid& grid,
                          const std::function<Index(const Request&, const BlacsGrid&)>& compute);

}  // namespace rubato::scalapack
