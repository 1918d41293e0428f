// ScaLAPACK's routines in terms of Rubato's.
#pragma once

#include "bindings/scalapack/request.hpp"
#include "bindings/scalapack/session.hpp"

namespace rubato::scalapack {

Demand demand_of(const Request& request);

/// Collective, for arguments that have been checked. Returns `info`.
Index compute(const Request& request, const BlacsGrid& grid, const Context& context);

}  // namespace rubato::scalapack
