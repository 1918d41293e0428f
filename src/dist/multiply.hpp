// The distributed matrix product.
#pragma once

#include "dist/runtime.hpp"

namespace rubato::dist {

/// C = alpha A B + beta C for any views. Collective over the context.
void multiply(Runtime& runtime, Number alpha, const View& a, const View& b, Number beta,
              const View& c);

}  // namespace rubato::dist
