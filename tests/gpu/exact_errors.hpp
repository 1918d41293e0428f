// The errors of large factors in every entry, computed on the GPU in twice the working precision.
// The arrays are n x n, in device memory, and have no padding. A NaN gives infinity.
#pragma once

namespace rubato::test {

/// Returns the largest |PA - LU|_ij / (|L| |U|)_ij.
double worst_lu_error(const double* pa, const double* factors, int n);
/// Returns the largest |A - L L^T|_ij / sqrt(a_ii a_jj).
double worst_cholesky_error(const double* a, const double* l, int n);

}  // namespace rubato::test
