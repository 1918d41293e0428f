// Norms and diagonals. All are collective over the context, and give every rank the same answer.
#pragma once

#include <vector>

#include "dist/runtime.hpp"

namespace rubato::dist {

double norm(Runtime& runtime, Norm kind, const View& a);

// These take square matrices in square blocks.

/// The 1-norm of the Hermitian matrix whose lower triangle is stored.
double hermitian_norm(Runtime& runtime, const View& a);

/// The 1-norm of the upper triangle.
double upper_norm(Runtime& runtime, const View& a);

/// A need not be square.
std::vector<Number> diagonal_of(Runtime& runtime, const View& a);

}  // namespace rubato::dist
