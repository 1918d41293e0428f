// The two-stage Hermitian eigensolver. It reduces A to a band, and the band to
// a tridiagonal matrix.
#pragma once

#include "dist/sweep/factors.hpp"
#include "rubato/eigen.hpp"

namespace rubato::dist {

struct Eigenproblem {
  View a;
  const Factors* b = nullptr;  ///< The Cholesky factor of B, for A z = lambda B z.
  bool with_vectors = false;
  Range wanted;
  EigenOptions options;
  /// If it is set, this is called before Z is written. It gets both triangles of A, times
  /// 2^-exponent, in the back end's memory.
  std::function<void(const View& a, int exponent)> inspect{};
  /// If it is set, this gets all values and returns the range that replaces `wanted`. That may be
  /// narrower than Z, but not wider.
  std::function<Range(const std::vector<double>& values)> select{};
};

struct Eigensolution {
  Spectrum spectrum{};
  std::vector<double> all_values{};  ///< This includes the values that are not wanted.
};

// Both calls are collective over the context, and throw OutOfMemory before any work.

Plan plan_eigenproblem(Runtime& runtime, const Eigenproblem& problem);
/// Writes Z if vectors are wanted, and changes no other matrix.
Eigensolution solve_eigenproblem(Runtime& runtime, const Eigenproblem& problem, const View& z);

}  // namespace rubato::dist
