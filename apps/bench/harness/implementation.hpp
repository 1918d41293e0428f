// The interface through which the benchmark times Rubato and each peer library.
#pragma once

#include <numeric>

#include "bench/harness/stopwatch.hpp"
#include "rubato/rubato.hpp"

namespace rubato::bench {

/// A library lacks the routine that was asked of it.
class Unsupported : public InvalidArgument {
 public:
  explicit Unsupported(const std::string& routine)
      : InvalidArgument("this peer has no " + routine + " to time") {}
};

/// Each call does its set-up, and then runs the routine in place between the stopwatch's `start`
/// and `stop`. It returns the factors in Rubato's format, so the same solve checks every library.
template <Scalar T>
class Implementation {
 public:
  virtual ~Implementation() = default;

  virtual Cholesky<T> cholesky(const Matrix<T>& /*a*/, Uplo, Stopwatch&) {
    throw Unsupported("Cholesky");
  }
  virtual LU<T> lu(const Matrix<T>& /*a*/, Stopwatch&) { throw Unsupported("LU"); }
  virtual QR<T> qr(const Matrix<T>& /*a*/, Stopwatch&) { throw Unsupported("QR"); }
  virtual PivotedQR<T> qrcp(const Matrix<T>& /*a*/, Stopwatch&) { throw Unsupported("pivoted QR"); }

  /// Factors the Hermitian A, and overwrites B with the solution of A X = B after the timing ends.
  /// A library without LDL^H takes its LU.
  virtual void ldl(const Matrix<T>& a, Uplo, const Matrix<T>& b, Stopwatch& watch) {
    lu(a, watch).solve(b);
  }

  /// These factor A before the timing starts, and overwrite B with the solution of A X = B.
  virtual void cholesky_solve(const Matrix<T>& /*a*/, Uplo, const Matrix<T>& /*b*/, Stopwatch&) {
    throw Unsupported("solve with a Cholesky factor");
  }
  virtual void lu_solve(const Matrix<T>& /*a*/, const Matrix<T>& /*b*/, Stopwatch&) {
    throw Unsupported("solve with LU factors");
  }

  /// Factors A before the timing starts, and overwrites the factor with that triangle of inv(A).
  virtual void cholesky_inverse(const Matrix<T>& /*a*/, Uplo, Stopwatch&) {
    throw Unsupported("inverse");
  }

  /// Times all of gels, and returns X. A may be overwritten, but B is unchanged.
  virtual Matrix<T> least_squares(const Matrix<T>& /*a*/, const Matrix<T>& /*b*/, Stopwatch&) {
    throw Unsupported("least squares");
  }

  /// Solves A X = B, and times both the factorization and the solve. A may be overwritten.
  virtual void solve(Method /*method*/, const Matrix<T>& /*a*/, const Matrix<T>& /*b*/,
                     const Matrix<T>& /*x*/, Stopwatch& /*watch*/) {
    throw InvalidArgument("the mixed routines take --peer cusolver or full");
  }

  /// Lists the routes for order n. A route is one of a library's algorithms for `solve`.
  virtual std::vector<std::string> routes(Index /*n*/) const { return {}; }
  virtual void select_route(const std::string& /*route*/) {}

  /// Returns the eigenvalues of A, given by its lower triangle. If `vectors` is not 0, it finds at
  /// least that many of the lowest eigenpairs, and their vectors overwrite A's first columns.
  virtual std::vector<double> eig(const Matrix<T>& /*a*/, Index /*vectors*/, Stopwatch&) {
    throw Unsupported("eigensolver");
  }
  /// Does the same for A z = lambda B z. The timing includes the Cholesky factorization of B.
  virtual std::vector<double> eig_pair(const Matrix<T>& /*a*/, const Matrix<T>& /*b*/,
                                       Index /*vectors*/, Stopwatch&) {
    throw Unsupported("generalized eigensolver");
  }

  /// Returns the singular values of A = U S V^H, and writes the thin U and V. A may be overwritten.
  virtual std::vector<double> svd(const Matrix<T>& /*a*/, const Matrix<T>& /*u*/,
                                  const Matrix<T>& /*v*/, Stopwatch&) {
    throw Unsupported("SVD");
  }

  /// C = A B
  virtual void gemm(const Matrix<T>& /*a*/, const Matrix<T>& /*b*/, const Matrix<T>& /*c*/,
                    Stopwatch&) {
    throw Unsupported("GEMM");
  }
  /// C = A B, for a Hermitian A that is given by one triangle.
  virtual void hemm(const Matrix<T>& /*a*/, Uplo, const Matrix<T>& /*b*/, const Matrix<T>& /*c*/,
                    Stopwatch&) {
    throw Unsupported("HEMM");
  }
  /// Sets one triangle of C to that of B B^H.
  virtual void herk(const Matrix<T>& /*b*/, Uplo, const Matrix<T>& /*c*/, Stopwatch&) {
    throw Unsupported("HERK");
  }
  /// B = A B, for a triangular A.
  virtual void trmm(const Matrix<T>& /*a*/, Uplo, const Matrix<T>& /*b*/, Stopwatch&) {
    throw Unsupported("TRMM");
  }
  /// B = inv(A) B, for a triangular A.
  virtual void trsm(const Matrix<T>& /*a*/, Uplo, const Matrix<T>& /*b*/, Stopwatch&) {
    throw Unsupported("TRSM");
  }
};

/// Wraps a plain QR of full rank as a pivoted one, which can also solve with a wide matrix.
template <Scalar T>
PivotedQR<T> as_pivoted(const QR<T>& qr) {
  std::vector<Index> unchanged(qr.factors().cols());
  std::iota(unchanged.begin(), unchanged.end(), 0);
  const std::vector<T> tau = qr.tau();
  return PivotedQR<T>::from_factors(qr.factors(), unchanged, tau, std::ssize(tau));
}

}  // namespace rubato::bench
