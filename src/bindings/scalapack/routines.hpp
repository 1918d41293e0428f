// ScaLAPACK's routines in terms of Rubato's.
#pragma once

#include "bindings/scalapack/request.hpp"
#include "bindings/scalapack/session.hpp"
#include "rubato/factorization.hpp"

namespace rubato::scalapack {

Demand demand_of(const Request& request);

struct Computed {
  Index info = 0;
  std::optional<Refinement> refinement{};
};

/// Collective, for arguments that have been checked.
Computed compute(const Request& request, const BlacsGrid& grid, const Context& context);

}  // namespace rubato::scalapack
