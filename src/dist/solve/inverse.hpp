// The inverse of a matrix from its Cholesky or LU factors.
#pragma once

#include "dist/sweep/factors.hpp"

namespace rubato::dist {

/// Collective. Overwrites the caller's matrix, which holds the factors, and spoils any copy of
/// them. Of a Hermitian inverse it writes the factor's triangle.
void invert(Runtime& runtime, Factors& factors, const View& given);

}  // namespace rubato::dist
