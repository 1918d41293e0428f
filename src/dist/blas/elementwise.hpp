// Sums, fills and dot products of whole matrices or of their triangles. All calls are collective
// over the context, and take any layouts and memories.
#pragma once

#include "dist/context/runtime.hpp"
#include "dist/matrix/triangle.hpp"

namespace rubato::dist {

/// B = alpha A + beta B in a part of B. An operand whose coefficient is 0 is not read.
void add(Runtime& runtime, Number alpha, const View& a, Number beta, const View& b,
         Part part = Part::all);

/// A = alpha A in a part of A. If alpha is 0, that part is not read.
void scale_by(Runtime& runtime, Number alpha, const View& a, Part part = Part::all);

/// Fills a square matrix from one of its triangles, so that it is Hermitian or symmetric.
void mirror(Runtime& runtime, const View& a, Uplo from, Symmetry symmetry = Symmetry::hermitian);

/// Returns the sum of a_ij b_ij.
Number dot(Runtime& runtime, const View& a, const View& b);

}  // namespace rubato::dist
