// Copies, sums, norms and other operations on entries. All calls are collective. Their matrices
// must belong to one Context, and may have any layouts and memories. An output must not overlap an
// input. A call that returns values gives every rank the same.
#pragma once

#include <type_traits>
#include <vector>

#include "rubato/blas.hpp"
#include "rubato/matrix.hpp"

namespace rubato {

/// Computes to = op(from), so it can redistribute, transpose, upload and download.
template <Scalar T>
RUBATO_API void copy(const Matrix<T>& from, const Matrix<T>& to, Op op = Op::none);

/// Copies all of A into a column-major array on the rank `root` of the context. The other ranks'
/// `array` and `ld` are ignored.
template <Scalar T>
RUBATO_API void gather(const Matrix<T>& a, int root, T* array, Index ld,
                       Memory memory = Memory::host);
/// Fills A from such an array.
template <Scalar T>
RUBATO_API void scatter(const Matrix<T>& a, int root, const T* array, Index ld,
                        Memory memory = Memory::host);

/// Computes B = alpha op(A) + beta B. A matrix whose coefficient is 0 is not read.
template <Scalar T>
RUBATO_API void add(Op op, Coefficient<T> alpha, const Matrix<T>& a, Coefficient<T> beta,
                    const Matrix<T>& b);

/// Computes A = alpha A. If alpha is 0, A is not read.
template <Scalar T>
RUBATO_API void scale(Coefficient<T> alpha, const Matrix<T>& a);

/// Sets the entries strictly above the diagonal to 0 for `lower`, and those below it for `upper`.
template <Scalar T>
RUBATO_API void keep_triangle(Uplo uplo, const Matrix<T>& a);

/// Fills a square matrix from its `uplo` triangle. A Hermitian one gets a real diagonal.
template <Scalar T>
RUBATO_API void mirror(Uplo uplo, const Matrix<T>& a, Symmetry symmetry = Symmetry::hermitian);

/// Returns the min(m, n) entries on the diagonal.
template <Scalar T>
RUBATO_API std::vector<T> diagonal(const Matrix<T>& a);

/// Computes A = A + shift I.
template <Scalar T>
RUBATO_API void shift_diagonal(const Matrix<T>& a, Coefficient<T> shift);
/// Computes A = A + diag(shifts). Every rank must pass all min(m, n) shifts.
template <Scalar T>
RUBATO_API void shift_diagonal(const Matrix<T>& a, const std::vector<T>& shifts);

/// Returns the sum of the diagonal.
template <Scalar T>
RUBATO_API T trace(const Matrix<T>& a);

/// Returns trace(A^H B), which is the sum of conj(a_ij) b_ij.
template <Scalar T>
RUBATO_API T dot(const Matrix<T>& a, const Matrix<T>& b);

/// Returns a norm of A, which is NaN if any entry is NaN.
template <Scalar T>
RUBATO_API double norm(Norm kind, const Matrix<T>& a);

/// Returns the 2-norm of each column.
template <Scalar T>
RUBATO_API std::vector<double> column_norms(const Matrix<T>& a);

}  // namespace rubato
