// The factorization P A P^T = L D L^H of a Hermitian matrix, or L D L^T of a symmetric one. A need
// not be definite. L is unit lower triangular, and D has diagonal blocks of order 1 and 2.
#pragma once

#include <vector>

#include "rubato/factorization.hpp"

namespace rubato {

template <Scalar T>
class RUBATO_API LDL : public Factorization<T> {
 public:
  /// Overwrites B with the solution of op(A) X = B. B must have as many rows as A, and must not
  /// overlap the factors. Throws NumericalError unless `ok()`.
  void solve(const Matrix<T>& b, Op op = Op::none) const;

  /// Counts the eigenvalues of each sign. Only an exactly zero pivot counts as a zero. Throws
  /// InvalidArgument for a complex symmetric matrix, and NumericalError if A was not finite.
  Inertia inertia() const;

  /// Returns P on every rank: counting from 1, row and column i + 1 were swapped with pivots()[i].
  const std::vector<Index>& pivots() const;
  /// Returns D(i + 1, i) for each i, which is 0 unless a block of order 2 starts at i.
  std::vector<T> subdiagonal() const;

 private:
  friend internal::PrivateAccess;

  LDL(Matrix<T> matrix, std::shared_ptr<dist::Factors> state)
      : Factorization<T>(std::move(matrix), std::move(state)) {}
};

/// Overwrites the lower triangle of the square matrix A with L and the diagonal of D, and leaves
/// the other unchanged. For `upper`, it does the same to A's transpose. A singular D sets `info()`.
/// The matrix must fit in core, and there are no checkpoints and no mixed precision.
template <Scalar T>
RUBATO_API LDL<T> ldl(const Matrix<T>& a, Uplo uplo = Uplo::lower,
                      Symmetry symmetry = Symmetry::hermitian, const FactorOptions& options = {});

}  // namespace rubato
