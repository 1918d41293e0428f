// Choosing a method for A and factoring it, as `solve` and `factor` both do.
#pragma once

#include "any_factorization.hpp"
#include "original.hpp"
#include "report.hpp"
#include "request.hpp"

namespace rubato::app {

/// Collective over MPI_COMM_WORLD. Overwrites A, and enters in the report how that went.
template <Scalar T>
AnyFactorization<T> factor(const Request& request, const Matrix<T>& a, const Original<T>& original,
                           const FactorOptions& options, Report& report);

}  // namespace rubato::app
