// A kernel's measured times over a grid of sizes, from which the cost of any call is interpolated.
#pragma once

#include <array>
#include <vector>

#include "local/ops/kernel_call.hpp"

namespace rubato::sim {

using local::Kernel;
using local::KernelCall;

/// A kernel's seconds on an otherwise idle back end, in two parts.
struct Cost {
  double latency = 0;  ///< A chain of small launches, which leaves most of a GPU free.
  double work = 0;     ///< The rest, which fills the GPU.
};

class KernelTable {
 public:
  using Sizes = std::array<std::vector<Index>, 3>;

  /// `seconds` has every combination of the sizes, the last changing fastest. Throws
  /// InvalidArgument unless each list of sizes is increasing.
  KernelTable(Kernel kernel, Sizes sizes, std::vector<double> seconds);

  const Sizes& sizes() const { return sizes_; }
  const std::vector<double>& seconds() const { return seconds_; }

  /// Between the measured sizes, the time is linear in the kernel's operation count. Beyond them,
  /// the work grows with that count, and the latency only with the serial size. The latency is the
  /// time at the smallest parallel sizes, or the quickest of all times if no size is serial.
  Cost cost(const std::array<Index, 3>& size) const;

  /// Multiplies the work of every call by `factor`, and leaves its latency.
  void scale_work(double factor) { work_factor_ *= factor; }

 private:
  /// The position of a size among the measured ones.
  struct Place {
    std::size_t below = 0;
    double onward = 0;  ///< The fraction of the way to the next size.
    double beyond = 1;  ///< Past the last size, this is the work relative to that size's.
  };

  Place place_of(std::size_t axis, Index size) const;
  double interpolate(const std::array<Place, 3>& places) const;

  Kernel kernel_;
  Sizes sizes_;
  std::vector<double> seconds_;
  double quickest_ = 0;
  double work_factor_ = 1;
};

}  // namespace rubato::sim
