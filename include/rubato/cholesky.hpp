// Cholesky factorization of a Hermitian positive definite matrix.
#pragma once

#include "rubato/factorization.hpp"

namespace rubato {

template <Scalar T>
class RUBATO_API Cholesky : public Factorization<T> {
 public:
  /// Wraps a factor that LAPACK, ScaLAPACK or an earlier call left in the square matrix `factor`.
  static Cholesky from_factors(const Matrix<T>& factor, Uplo uplo = Uplo::lower,
                               const Adoption& adoption = {});

  /// Overwrites B with the solution of op(A) X = B. B must have as many rows as A, and must not
  /// overlap the factor. Throws NumericalError unless `ok()`.
  void solve(const Matrix<T>& b, Op op = Op::none) const;

  /// Overwrites the factor with the same triangle of inv(A), so no solve can follow.
  void invert() const;

 private:
  friend internal::PrivateAccess;

  Cholesky(Matrix<T> matrix, std::shared_ptr<dist::Factors> state)
      : Factorization<T>(std::move(matrix), std::move(state)) {}
};

/// Overwrites one triangle of the square matrix A with L (A = L L^H) or U (A = U^H U), and leaves
/// the other unchanged. If A is not positive definite, the result's `info()` is not 0.
template <Scalar T>
RUBATO_API Cholesky<T> cholesky(const Matrix<T>& a, Uplo uplo = Uplo::lower,
                                const FactorOptions& options = {});

}  // namespace rubato
