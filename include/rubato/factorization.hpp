// What Cholesky, LU and QR factorizations have in common.
#pragma once

#include <memory>
#include <optional>

#include "rubato/matrix.hpp"

namespace rubato {

namespace dist {
struct Factors;
}

/// How a factorization is laid out and run, which may differ from the caller's layout.
struct Plan {
  GridShape grid;  ///< Of the working ranks.
  Index block = 0;
  Backend backend = Backend::cpu;
  TransportKind transport = TransportKind::mpi;
  PanelPlacement panel = PanelPlacement::host;
  std::optional<Pivoting> pivoting{};  ///< Of an LU that was computed here.
  bool column_by_column = false;  ///< Whether partial pivoting had no room to gather its panels.
  bool copied = false;            ///< Whether the work is done on an uploaded or re-blocked copy.
};

/// A handle to factors that lie in the caller's matrix, which must stay unchanged while the handle
/// is in use. Where the plan has a copy, the handle keeps it for later solves.
template <Scalar T>
class Factorization {
 public:
  /// LAPACK's `info`, the same on every rank: 0, or the index from 1 of the first pivot that is
  /// zero (LU, QR) or not positive (Cholesky).
  Index info() const;
  bool ok() const { return info() == 0; }

  const Plan& plan() const;
  const Matrix<T>& factors() const { return matrix_; }

  /// An estimate of 1 / (|A| |inv(A)|) in the 1-norm, with R for A after QR; 0 unless `ok()`.
  /// Collective. Cholesky and LU factors taken `from_factors` need A's 1-norm passed in.
  double rcond(std::optional<double> norm_of_a = {}) const;

  /// log |det A| of a square matrix; minus infinity if it is singular. Collective.
  double log_abs_det() const;

 protected:
  Factorization(Matrix<T> matrix, std::shared_ptr<dist::Factors> state)
      : matrix_(std::move(matrix)), state_(std::move(state)) {}

  const dist::Factors& state() const { return *state_; }

 private:
  Matrix<T> matrix_;
  std::shared_ptr<dist::Factors> state_;
};

}  // namespace rubato
