// The distributed matrix product.
#pragma once

#include "dist/matrix/triangle.hpp"
#include "dist/redistribute/working.hpp"

namespace rubato::dist {

// All calls are collective over the context. An operand whose coefficient is 0 is not read.

/// C = alpha A B + beta C, for any views. `part` is all of C, or one triangle of a square C.
void multiply(Runtime& runtime, Number alpha, const View& a, const View& b, Number beta,
              const View& c, Part part = Part::all);

/// C = A B. A must lie in memory, and is never moved, however many columns B has.
void multiply_keeping_a(Runtime& runtime, const View& a, const View& b, const View& c);

/// Returns true if a product of this width should leave its m x k left operand in place. That sends
/// the product twice and without overlap, so it must be much the smaller.
constexpr bool is_thin(Index width, Index k) { return 3 * width < k; }

/// Copies a host matrix to the GPUs if it fits, and the product's smallest dimension is large
/// enough to pay for the copy.
Working on_best_device(Runtime& runtime, const View& a, Index thinnest);

/// Enqueues a rank's part of `sums = op(A) x + beta sums`.
using LocalProduct = std::function<void(Lane&, const Block& x, Number beta, const Block& sums)>;

/// C = beta C + the sum of `product` along each process row, for a few columns of B at a time. A
/// must lie in memory. This function uses only its layout, and `product` reads its entries.
void sum_along_rows(Runtime& runtime, const View& a, const View& b, Number beta, const View& c,
                    const LocalProduct& product);

}  // namespace rubato::dist
