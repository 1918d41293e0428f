// The base class of the factorizations.
#pragma once

#include <memory>
#include <optional>

#include "rubato/matrix.hpp"
#include "rubato/plan.hpp"
#include "rubato/power.hpp"

namespace rubato {

namespace dist {
struct Factors;
}

/// The outcome of iterative refinement in mixed precision.
struct Refinement {
  Index iterations = 0;    ///< The most steps that any column took in the latest solve.
  bool fell_back = false;  ///< This is true once A has been factored in full precision.
};

/// A handle to factors that are stored in the caller's matrix. That matrix must not change while
/// the handle is in use. If `plan().copied`, the handle keeps the copy for later solves.
///
/// In mixed precision the matrix still holds A, and the handle holds low-precision factors. The
/// first call that needs more accuracy overwrites A with full-precision factors, and may then find
/// that `info()` is not 0. Until then, 0 means only that single precision met no bad pivot.
template <Scalar T>
class RUBATO_API Factorization {
 public:
  /// Returns LAPACK's `info`, which is the same on every rank. It is 0, or the index from 1 of the
  /// first pivot that is zero (LU, LDL, QR) or not positive (Cholesky).
  Index info() const;
  bool ok() const { return info() == 0; }

  const Plan& plan() const;
  const Matrix<T>& factors() const { return matrix_; }
  /// If the factorization resumed from a checkpoint, returns how many columns that had factored.
  std::optional<Index> resumed_from_column() const;
  /// Returns the bytes that all ranks moved between the matrix and the back end's
  /// memory while factoring.
  Index bytes_moved() const;
  /// Returns the fraction of the factorization's operations that ran on INT8 tensor cores.
  double emulated_share() const;
  /// The report is unset if `power` was off, and after pivoted QR.
  const std::optional<PowerReport>& power() const;
  /// The result is unset unless mixed precision was tried.
  const std::optional<Refinement>& refinement() const;

  /// Collective. Estimates 1 / (|A| |inv(A)|) in the 1-norm, with R in place of A after QR. Returns
  /// 0 unless `ok()`. Cholesky and LU handles made by `from_factors` require `norm_of_a`.
  double rcond(std::optional<double> norm_of_a = {}) const;

  /// Returns true if `rcond` does not require `norm_of_a`.
  bool can_estimate_rcond() const;

  /// Collective. Returns log |det A| of a square matrix, or minus infinity if it is singular. It
  /// needs full-precision factors that no breakdown, tolerance or `max_rank` has cut short.
  double log_abs_det() const;
  /// Collective. Returns det A / |det A| under the same conditions, or 0 if A is singular.
  T det_sign() const;

 protected:
  Factorization(Matrix<T> matrix, std::shared_ptr<dist::Factors> state)
      : matrix_(std::move(matrix)), state_(std::move(state)) {}

 private:
  friend internal::PrivateAccess;

  Matrix<T> matrix_;
  std::shared_ptr<dist::Factors> state_;
};

}  // namespace rubato
