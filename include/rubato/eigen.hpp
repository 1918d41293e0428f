// Eigenvalues and eigenvectors of a Hermitian matrix, computed in core. All calls are collective,
// take matrices in any layout and memory, and leave A unchanged unless Z overlaps it.
//
// They throw InvalidArgument if a matrix is not Hermitian or not finite, and OutOfMemory if the
// problem does not fit. They throw NumericalError if the eigenvalues overflow the scalar type, or
// if B is too close to singular to resolve them.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rubato/cholesky.hpp"

namespace rubato {

struct EigenOptions {
  /// The triangle that holds A. If this is unset, all of A is read and checked.
  std::optional<Uplo> uplo{};
  /// The wanted eigenvalues are `count` from `first`, numbered from 0 in ascending order. By
  /// default they are all those from `first` on.
  Index first = 0;
  std::optional<Index> count{};
  /// The bandwidth of the matrix between the two reduction stages. A CPU rounds it up to a multiple
  /// of 4, and a GPU always takes 64, or 32 for complex types.
  std::optional<Index> band{};
  /// If the scaling of A or the condition of B would cost the small eigenvalues more than half
  /// their digits, they are computed again from a shifted reciprocal problem. That at least doubles
  /// the time, and needs three more matrices in host memory. If this is false, the errors are
  /// LAPACK's.
  bool resolve_small = true;
  /// Selects the values in (low, high], in place of `first` and `count`. Z may then have more
  /// columns than there are values, and the others stay unchanged.
  std::optional<std::pair<double, double>> between{};
  /// These get progress and activities, but no steps.
  std::vector<Observer*> observers{};
};

/// The result of an eigensolver call. It is the same on every rank.
struct Spectrum {
  std::vector<double> values{};        ///< The eigenvalues, in ascending order.
  std::vector<double> errors{};        ///< A bound on the absolute error of each value.
  std::optional<double> rcond_of_b{};  ///< An estimate of B's reciprocal condition in the 1-norm.
  Index reciprocal_problems = 0;       ///< How many `resolve_small` has had to solve.
  Plan plan{};
  Index band = 0;  ///< It is 1 if the problem was small enough for one stage.
  /// The name and time of each stage that ran. The names are for people to read, and may change.
  std::vector<std::pair<std::string, double>> seconds{};
  Index first = 0;  ///< The number of eigenvalues below `values`.
};

template <Scalar T>
RUBATO_API Spectrum eigenvalues(const Matrix<T>& a, const EigenOptions& options = {});

/// Z must have A's rows and a column for each wanted eigenvalue. It gets orthonormal eigenvectors.
template <Scalar T>
RUBATO_API Spectrum eig(const Matrix<T>& a, const Matrix<T>& z, const EigenOptions& options = {});

/// Solves A z = lambda B z, given the Cholesky factor of B. One factor serves any number of calls.
/// A factor in mixed precision first falls back to full precision.
template <Scalar T>
RUBATO_API Spectrum eigenvalues(const Matrix<T>& a, const Cholesky<T>& b,
                                const EigenOptions& options = {});

/// Solves A z = lambda B z with eigenvectors, which satisfy Z^H B Z = I.
template <Scalar T>
RUBATO_API Spectrum eig(const Matrix<T>& a, const Cholesky<T>& b, const Matrix<T>& z,
                        const EigenOptions& options = {});

/// Returns how a call without B would run now, and the memory that it needs. A is not read.
template <Scalar T>
RUBATO_API Plan plan_eig(const Matrix<T>& a, bool with_vectors, const EigenOptions& options = {});

}  // namespace rubato
