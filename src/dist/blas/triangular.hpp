// Products and solves with a triangular matrix from the left. For the right side, transpose both
// matrices. All calls are collective over the context.
#pragma once

#include "dist/blas/substitution.hpp"
#include "dist/blas/summa.hpp"

namespace rubato::dist {

/// B = alpha T B, for any views.
void multiply_triangular(Runtime& runtime, Number alpha, const Triangle& t, const View& b);
/// B = alpha inv(T) B, for any views.
void solve_triangular(Runtime& runtime, Number alpha, const Triangle& t, const View& b);

/// Solves with the triangles of one matrix, and allocates only in its constructor. A wide B in the
/// back end's memory stays in place, and otherwise T does.
class TriangularSolver {
 public:
  /// A must be square, and in a working layout.
  TriangularSolver(Runtime& runtime, const View& a, const View& b);

  /// B = inv(T) B. T may be in A or in its transpose, and B may be conjugated. Both may also be
  /// trailing parts of those matrices.
  void solve(const Triangle& t, const View& b);

 private:
  std::optional<Summa> summa_;
  std::optional<Substitution> substitution_;
};

}  // namespace rubato::dist
