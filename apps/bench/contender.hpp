// What Rubato and each peer must offer in order to be timed.
#pragma once

#include "bench/stopwatch.hpp"
#include "rubato/rubato.hpp"

namespace rubato::bench {

/// Each call sets up, runs the routine in place between `start` and `stop`, and hands back the
/// factors in Rubato's form, so that one solve checks every contender.
template <Scalar T>
class Contender {
 public:
  virtual ~Contender() = default;

  virtual Cholesky<T> cholesky(const Matrix<T>& a, Uplo uplo, Stopwatch& watch) = 0;
  virtual LU<T> lu(const Matrix<T>& a, Stopwatch& watch) = 0;
  virtual QR<T> qr(const Matrix<T>& a, Stopwatch& watch) = 0;
  virtual PivotedQR<T> qrcp(const Matrix<T>& a, Stopwatch& watch) = 0;

  /// C = A B
  virtual void gemm(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c,
                    Stopwatch& watch) = 0;
};

}  // namespace rubato::bench
