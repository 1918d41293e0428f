// Reduces a Hermitian definite pair (A, B) to one matrix with the same eigenvalues.
#pragma once

#include "dist/context/runtime.hpp"
#include "dist/matrix/triangle.hpp"

namespace rubato::dist {

/// For B = L L^H, overwrites the triangle of A with that of inv(L) A inv(L^H), or of L^H A L for a
/// product of A and B. It works on a full copy of A, and is collective over the context.
void to_standard_form(Runtime& runtime, Pencil pencil, const Triangle& a, const Triangle& l);

}  // namespace rubato::dist
