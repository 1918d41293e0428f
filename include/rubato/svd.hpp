// The singular value decomposition A = U diag(S) V^H and the polar decomposition, computed in core.
// All calls are collective, take matrices in any layout and memory, and leave A unchanged unless an
// output overlaps it. For an m x n matrix A, k is min(m, n).
//
// They throw InvalidArgument if A is not finite, OutOfMemory if the problem does not fit, and
// NumericalError if a singular value overflows the scalar type.
#pragma once

#include <vector>

#include "rubato/matrix.hpp"

namespace rubato {

/// Returns the k singular values in descending order, on every rank.
template <Scalar T>
RUBATO_API std::vector<double> singular_values(const Matrix<T>& a);

/// Also writes orthonormal vectors to the m x k matrix U and the n x k matrix V, whatever A's rank.
/// Either may be null.
template <Scalar T>
RUBATO_API std::vector<double> svd(const Matrix<T>& a, const std::type_identity_t<Matrix<T>>* u,
                                   const std::type_identity_t<Matrix<T>>* v);

template <Scalar T>
std::vector<double> svd(const Matrix<T>& a, const Matrix<T>& u, const Matrix<T>& v) {
  return svd(a, &u, &v);
}

/// Computes A = W H, and returns the singular values. W has A's shape and orthonormal columns, or
/// orthonormal rows if it is wide. The n x n matrix H is Hermitian positive semidefinite.
template <Scalar T>
RUBATO_API std::vector<double> polar(const Matrix<T>& a, const Matrix<T>& w, const Matrix<T>& h);

}  // namespace rubato
