// Estimates what one clock for all back ends would have cost and saved in an observed run. That is
// the only choice of a user who cannot change clocks during a run.
//
// The StepGraph is followed through the run at full speed and at a few lower clocks f, with the
// measured rates. If it then takes G(f), and the back ends are busy for the fraction b of the run,
//
//   slowdown = G(f) / G(1) - 1
//   energy   = idle watts (1 + slowdown) + (busy watts at f - idle watts) b / f
#pragma once

#include "power/control/policy.hpp"
#include "power/model/epoch_report.hpp"
#include "power/model/step_graph.hpp"
#include "rubato/power.hpp"

namespace rubato::power {

struct UniformClocks {
  static constexpr std::array speeds{0.95, 0.9, 0.8, 0.7, 0.6};

  std::array<ClockEstimate, speeds.size()> estimates;
  ClockEstimate advised;
};

class UniformClockEstimator {
 public:
  UniformClockEstimator(const Workload& workload, Policy policy, bool on_gpus);

  /// `rates` are the epoch's own.
  void add_epoch(const StepGraph& epoch, std::span<const Rate> rates,
                 std::span<const EpochReport> reports);

  /// Returns nothing if no time has been measured. `megahertz` is the observed clock.
  std::optional<UniformClocks> result(std::optional<double> megahertz) const;

 private:
  struct Clock {
    double speed;
    GraphState state;
    double seconds = 0;
  };

  ClockEstimate estimate(double speed, double slowdown, std::optional<double> megahertz) const;

  Policy policy_;
  bool on_gpus_;
  std::vector<Clock> clocks_;  ///< The first is full speed.
  double busy_ = 0;            ///< This and `elapsed_` are sums over the ranks.
  double elapsed_ = 0;
};

}  // namespace rubato::power
