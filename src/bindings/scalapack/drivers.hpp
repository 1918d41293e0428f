// ScaLAPACK's routines in terms of Rubato's.
#pragma once

#include <optional>

#include "bindings/scalapack/request.hpp"
#include "rubato/error.hpp"
#include "rubato/factorization.hpp"

namespace rubato::scalapack {

/// What a call returns besides its arrays.
struct Computed {
  Index info = 0;
  Index value_count = 0;  ///< How many eigenvalues or singular values were found.
  Index bad_minor = 0;    ///< The order of B's first minor that is not positive, or 0.
  std::optional<Refinement> refinement{};
};

/// Thrown on all ranks, before any array has changed, for a call that ScaLAPACK may be able to make
/// although Rubato cannot.
class Unservable : public Error {
 public:
  using Error::Error;
};

/// Collective. The arguments must have passed all checks, and their descriptors must be plain.
Computed compute(const Request& request, const BlacsGrid& grid, const Context& context);

}  // namespace rubato::scalapack
