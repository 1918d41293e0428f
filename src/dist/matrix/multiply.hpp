// The distributed matrix product.
#pragma once

#include "dist/context/runtime.hpp"

namespace rubato::dist {

/// C = alpha A B + beta C for any views. Collective over the context.
void multiply(Runtime& runtime, Number alpha, const View& a, const View& b, Number beta,
              const View& c);

/// C = A B, for an A in memory that is to stay where it is, however many columns B has.
void multiply_keeping_a(Runtime& runtime, const View& a, const View& b, const View& c);
/// The same for a Hermitian A, of which it reads the lower triangle.
void multiply_hermitian(Runtime& runtime, const View& a, const View& b, const View& c);

}  // namespace rubato::dist
