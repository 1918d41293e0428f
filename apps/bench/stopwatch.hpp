// The clock behind every figure.
#pragma once

#include <mpi.h>

#include <limits>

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

}  // namespace rubato::bench
