// Sizes and allocates the arrays that go with A in a call.
#pragma once

#include <algorithm>

#include "rubato/operations.hpp"

namespace rubato::bench {

/// Returns the number of pivots or reflectors of A's factors.
template <Scalar T>
Index diagonal_size(const Matrix<T>& a) {
  return std::min(a.rows(), a.cols());
}

/// Returns an m x n matrix of zeros in A's memory, and in A's blocks as ScaLAPACK requires.
template <Scalar T>
Matrix<T> zeros_like(const Matrix<T>& a, Index m, Index n) {
  return {a.context(), Layout{m, n, a.row_axis().block, a.col_axis().block}, a.memory()};
}

/// Returns the array that gels overwrites with X. It holds B, and then zeros up to max(m, n) rows.
template <Scalar T>
Matrix<T> gels_array(const Matrix<T>& a, const Matrix<T>& b) {
  Matrix<T> array = zeros_like(a, std::max(a.rows(), a.cols()), b.cols());
  copy(b, array.submatrix(0, 0, b.rows(), b.cols()));
  return array;
}

}  // namespace rubato::bench
