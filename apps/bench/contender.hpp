// What Rubato and each peer must offer in order to be timed.
#pragma once

#include <mpi.h>

#include <limits>

#include "rubato/rubato.hpp"

namespace rubato::bench {

/// Wall time between two barriers, the same on every rank. The device must be idle at both.
class Stopwatch {
 public:
  void start() {
    MPI_Barrier(MPI_COMM_WORLD);
    began_ = MPI_Wtime();
  }

  void stop() {
    MPI_Barrier(MPI_COMM_WORLD);
    seconds_ = MPI_Wtime() - began_;
    MPI_Allreduce(MPI_IN_PLACE, &seconds_, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  }

  double seconds() const { return seconds_; }

 private:
  double began_ = 0;
  double seconds_ = std::numeric_limits<double>::quiet_NaN();
};

/// Each call sets up, runs the routine in place between `start` and `stop`, and hands back the
/// factors in Rubato's form, so that one solve checks every contender.
template <Scalar T>
class Contender {
 public:
  virtual ~Contender() = default;

  virtual Cholesky<T> cholesky(const Matrix<T>& a, Uplo uplo, Stopwatch& watch) = 0;
  virtual LU<T> lu(const Matrix<T>& a, Stopwatch& watch) = 0;
  virtual QR<T> qr(const Matrix<T>& a, Stopwatch& watch) = 0;

  /// C = A B
  virtual void gemm(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c,
                    Stopwatch& watch) = 0;
};

}  // namespace rubato::bench
