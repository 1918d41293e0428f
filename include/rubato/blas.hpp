// The level-3 BLAS, and two LAPACK routines that are made of them. All calls are collective. Their
// matrices must belong to one Context, and may have any layouts and memories. An output must not
// overlap an input.
//
// As in the BLAS, a matrix whose coefficient is 0 is not read. Nor is a triangle that `uplo`
// excludes, a unit diagonal, or the imaginary part of a Hermitian matrix's diagonal. For a real
// type, the Hermitian and the symmetric routines are the same, and so are `adjoint` and
// `transpose`.
#pragma once

#include <type_traits>

#include "rubato/matrix.hpp"

namespace rubato {

/// A scalar argument. Its type follows from the matrices, so a plain 1 will do.
template <Scalar T>
using Coefficient = std::type_identity_t<T>;

/// Computes C = alpha op(A) op(B) + beta C.
template <Scalar T>
RUBATO_API void gemm(Op op_a, Op op_b, Coefficient<T> alpha, const Matrix<T>& a, const Matrix<T>& b,
                     Coefficient<T> beta, const Matrix<T>& c);

/// Computes C = alpha A B + beta C (left) or alpha B A + beta C (right), for a Hermitian A. Unless
/// B is thin, this makes a full copy of A, which goes to scratch files if memory is short.
template <Scalar T>
RUBATO_API void hemm(Side side, Uplo uplo, Coefficient<T> alpha, const Matrix<T>& a,
                     const Matrix<T>& b, Coefficient<T> beta, const Matrix<T>& c);
/// Does the same for a symmetric A.
template <Scalar T>
RUBATO_API void symm(Side side, Uplo uplo, Coefficient<T> alpha, const Matrix<T>& a,
                     const Matrix<T>& b, Coefficient<T> beta, const Matrix<T>& c);

/// Computes C = alpha op(A) op(A)^H + beta C.
template <Scalar T>
RUBATO_API void herk(Uplo uplo, Op op, Real<T> alpha, const Matrix<T>& a, Real<T> beta,
                     const Matrix<T>& c);
/// Computes C = alpha op(A) op(A)^T + beta C.
template <Scalar T>
RUBATO_API void syrk(Uplo uplo, Op op, Coefficient<T> alpha, const Matrix<T>& a,
                     Coefficient<T> beta, const Matrix<T>& c);

/// Computes C = alpha op(A) op(B)^H + conj(alpha) op(B) op(A)^H + beta C.
template <Scalar T>
RUBATO_API void her2k(Uplo uplo, Op op, Coefficient<T> alpha, const Matrix<T>& a,
                      const Matrix<T>& b, Real<T> beta, const Matrix<T>& c);
/// Computes C = alpha op(A) op(B)^T + alpha op(B) op(A)^T + beta C.
template <Scalar T>
RUBATO_API void syr2k(Uplo uplo, Op op, Coefficient<T> alpha, const Matrix<T>& a,
                      const Matrix<T>& b, Coefficient<T> beta, const Matrix<T>& c);

/// Computes B = alpha op(A) B (left) or alpha B op(A) (right), for a triangular A.
template <Scalar T>
RUBATO_API void trmm(Side side, Uplo uplo, Op op, Diag diag, Coefficient<T> alpha,
                     const Matrix<T>& a, const Matrix<T>& b);

/// Overwrites B with the solution of op(A) X = alpha B (left) or X op(A) = alpha B (right), for a
/// triangular A.
template <Scalar T>
RUBATO_API void trsm(Side side, Uplo uplo, Op op, Diag diag, Coefficient<T> alpha,
                     const Matrix<T>& a, const Matrix<T>& b);
template <Scalar T>
void trsm(Side side, Uplo uplo, Op op, Diag diag, const Matrix<T>& a, const Matrix<T>& b) {
  trsm(side, uplo, op, diag, 1, a, b);
}

/// Inverts a triangular matrix in place, and returns 0. If its diagonal has a zero, this returns
/// the index from 1 of the first, and leaves A unchanged.
template <Scalar T>
[[nodiscard]] RUBATO_API Index trtri(Uplo uplo, Diag diag, const Matrix<T>& a);

/// Reduces a Hermitian definite pair to a standard eigenproblem. `factor` holds L, where B = L L^H,
/// or for `upper` L^H. That triangle of A is overwritten with inv(L) A inv(L^H) for `a_and_b`, and
/// otherwise with L^H A L. It makes a full copy of A, as `hemm` does.
template <Scalar T>
RUBATO_API void hegst(Pencil pencil, Uplo uplo, const Matrix<T>& a, const Matrix<T>& factor);

}  // namespace rubato
