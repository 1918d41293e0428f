// Products with Hermitian and symmetric matrices, and updates of them. Only one triangle of such a
// matrix is used. All calls are collective over the context, and take any views.
#pragma once

#include "dist/context/runtime.hpp"
#include "dist/matrix/triangle.hpp"

namespace rubato::dist {

/// C = alpha A B + beta C, where A is given by one triangle.
void multiply_symmetric(Runtime& runtime, Symmetry symmetry, Number alpha, const Triangle& a,
                        const View& b, Number beta, const View& c);

/// Does the same for a Hermitian A in memory, which is never moved or copied.
void multiply_keeping_hermitian(Runtime& runtime, Number alpha, const Triangle& a, const View& b,
                                Number beta, const View& c);

// In these two, X* is X^H for a Hermitian C and X^T for a symmetric one.

/// C = alpha A A* + beta C
void rank_k_update(Runtime& runtime, Symmetry symmetry, Number alpha, const View& a, Number beta,
                   const Triangle& c);
/// C = alpha A B* + alpha* B A* + beta C
void rank_2k_update(Runtime& runtime, Symmetry symmetry, Number alpha, const View& a, const View& b,
                    Number beta, const Triangle& c);

}  // namespace rubato::dist
