// The three factorizations and what can be done with them. All of it is collective over the
// context.
#pragma once

#include <optional>
#include <vector>

#include "dist/ferry.hpp"
#include "dist/working.hpp"
#include "rubato/factorization.hpp"

namespace rubato::dist {

/// LAPACK's storage in a working layout. Upper Cholesky is held as the lower one of A's transpose.
struct Factors {
  Method method = Method::lu;
  Working working;
  Plan plan;
  Index info = 0;
  std::optional<double> norm_of_a;
  bool of_transpose = false;
  std::vector<Index> pivots;
  std::vector<Number> tau;

  const View& view() const { return working.view; }
};

/// Factors A in place. Cholesky takes its lower triangle.
Factors factor(Runtime& runtime, Method method, const View& a, const FactorOptions& options);

/// Takes up a matrix that is factored already. The caller adds the pivots or tau.
Factors adopt(Runtime& runtime, Method method, const View& a);

double reciprocal_condition(Runtime& runtime, const Factors& factors,
                            std::optional<double> norm_of_a);
double log_abs_det(Runtime& runtime, const Factors& factors);

// Each of these factors `factors.view()` in place, as `factors.plan` says.
void factor_cholesky(Runtime& runtime, Factors& factors, Ferry& ferry,
                     const FactorOptions& options);
void factor_lu(Runtime& runtime, Factors& factors, Ferry& ferry, const FactorOptions& options);
void factor_qr(Runtime& runtime, Factors& factors, Ferry& ferry, const FactorOptions& options);

/// C = Q C, or Q^H C if `adjoint`. C must have the rows of the factors and lie beside them.
void reflect(Runtime& runtime, const Factors& qr, bool adjoint, const View& c);

/// The same for a C that holds the identity, skipping what is known to stay zero.
void reflect_identity(Runtime& runtime, const Factors& qr, const View& c);

}  // namespace rubato::dist
