// The ClockPlanner turns the ranks' reports into the clocks that take the least energy within the
// allowance s, `max_slowdown`. It is step 3 of the loop in coordinator.hpp. Its only inputs are the
// schedule and the reports, so every rank computes the same advice.
//
// After each epoch it learns the ranks' rates, and finds the length T of the critical path through
// the next few steps at full speed. The load of rank r is u_r = (seconds of r's work in them) / T.
// All ranks then get one pace x, and with it the speed
//
//   f_r = clamp(u_r / x, 1/4, 1)
//
// Up to x = 1 this only takes up slack, and beyond that it slows the critical ranks too. The pace
// is raised for as long as the predicted energy falls, and the critical path stays within
//
//   T (1 + (s (time so far + time ahead) - delay so far) / time ahead)
//
// All those times but the delay are at full speed. What was not spent so far, or was spent in
// excess, is thus spread over the rest of the run.
#pragma once

#include "power/control/uniform_clock.hpp"
#include "power/model/delay_estimator.hpp"
#include "power/model/forecast.hpp"
#include "power/model/rate_learner.hpp"

namespace rubato::power {

/// Each list has a group number for each rank. The ranks of one group share a clock.
struct ClockGroups {
  std::vector<int> backend, host;
};

/// The ClockPlanner's output for the steps that follow an epoch.
struct Advice {
  /// The target speed f of each rank.
  std::vector<Fractions> clocks;
  std::vector<Fractions> loads;  ///< The load u of each rank.
  /// The predicted duration of one step.
  double step_seconds = 0;
  double seconds_left = 0;           ///< The predicted time left in which clocks may be lowered.
  bool is_within_allowance = false;  ///< True if clocks may be lowered now.
};

class ClockPlanner {
 public:
  /// `groups` may be empty, if no ranks share a clock.
  ClockPlanner(const Workload& workload, const Policy& policy, bool on_gpus,
               ClockGroups groups = {});

  /// Advises 1 / (1 + s) for all back ends, which keeps the allowance whatever their rates. A rank
  /// follows this until the reports arrive. `seconds` is the duration of its second step, since the
  /// first includes the start-up.
  Advice before_reports(double seconds) const;

  /// Takes every rank's report of an epoch, and plans the steps after it. Epochs must
  /// come in order.
  Advice add_epoch(Range epoch, std::span<const EpochReport> reports);

  /// Returns the seconds that lower clocks have added to the run so far.
  double delay() const { return delay_estimator_.delay(); }
  std::optional<double> prediction_error() const { return forecast_.error(); }
  std::vector<double> speeds() const { return learner_.speeds(); }
  const UniformClockEstimator& uniform_clock() const { return uniform_clock_; }

 private:
  Range horizon_after(Range epoch) const;
  double seconds_left(Range steps, double seconds) const;
  void lower(double seconds, Progress limit, Advice& advice, double Fractions::*resource) const;

  const Workload* workload_;
  Policy policy_;
  bool on_gpus_;
  ClockGroups groups_;
  StepGraph graph_;  ///< It covers the reported epoch first, and then the horizon.
  RateLearner learner_;
  DelayEstimator delay_estimator_;
  Forecast forecast_;
  UniformClockEstimator uniform_clock_;
};

}  // namespace rubato::power
