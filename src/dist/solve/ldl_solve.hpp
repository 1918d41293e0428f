// Solves with the factors of P A P^T = L D L*, where * is the transpose or the adjoint.
#pragma once

#include "dist/sweep/factors.hpp"

namespace rubato::dist {

/// B = inv(op(A)) B, for a B in memory. It is collective over the context.
void solve_by_ldl(Runtime& runtime, const Factors& ldl, Op op, const View& b);

}  // namespace rubato::dist
