// The inverse of a triangular matrix, and the product that turns it into the inverse of a positive
// definite one. Both work in place on any view, and are collective over the context.
#pragma once

#include "dist/context/runtime.hpp"
#include "dist/matrix/triangle.hpp"

namespace rubato::dist {

/// T = inv(T). It is computed by rows, as in LAPACK, which makes inv(T) T - I small.
void invert_triangle(Runtime& runtime, const Triangle& t);

/// Overwrites the lower triangle L with that of L^H L, as LAPACK's xLAUUM does.
void multiply_by_own_adjoint(Runtime& runtime, const View& l);

}  // namespace rubato::dist
