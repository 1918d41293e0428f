// The Hermitian eigenproblem in two stages: to a band, and from that to a tridiagonal matrix.
#pragma once

#include "dist/sweep/factors.hpp"
#include "rubato/eigen.hpp"

namespace rubato::dist {

struct Eigenproblem {
  View a;
  const Factors* b = nullptr;  ///< Its Cholesky factor, for A z = lambda B z.
  bool with_vectors = false;
  Range wanted;
  EigenOptions options;
};

// Both are collective over the context, and throw OutOfMemory before any work.

Plan plan_eigenproblem(Runtime& runtime, const Eigenproblem& problem);
/// It changes only Z, which counts if vectors are wanted.
Spectrum solve_eigenproblem(Runtime& runtime, const Eigenproblem& problem, const View& z);

}  // namespace rubato::dist
