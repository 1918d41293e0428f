// The timer that the routine and kernel benchmarks use.
#pragma once

#include <mpi.h>

#include <limits>

#include "rubato/power.hpp"

namespace rubato::bench {

/// Measures the wall time between two barriers, and gives every rank the same value. The device
/// must be idle at both barriers.
class Stopwatch {
 public:
  /// Collective. Makes the stopwatch read the energy too, outside the timed interval.
  void meter(const Context& context) { meter_.emplace(context); }

  void start() {
    if (meter_) meter_->restart();
    MPI_Barrier(MPI_COMM_WORLD);
    began_ = MPI_Wtime();
  }

  void stop() {
    MPI_Barrier(MPI_COMM_WORLD);
    seconds_ = MPI_Wtime() - began_;
    MPI_Allreduce(MPI_IN_PLACE, &seconds_, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (meter_) joules_ = meter_->read().job.total();
  }

  template <class Work>
  void time(Work work) {
    start();
    work();
    stop();
  }

  double seconds() const { return seconds_; }
  std::optional<double> joules() const { return joules_; }

 private:
  std::optional<EnergyMeter> meter_;
  std::optional<double> joules_;
  double began_ = 0;
  double seconds_ = std::numeric_limits<double>::quiet_NaN();
};

}  // namespace rubato::bench
