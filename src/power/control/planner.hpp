// TODO
#pragma once

#include "power/control/uniform_clock.hpp"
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

  /// Takes every rank's report of an epoch, and plans the steps after it. Epochs must
  /// come in order.
  Advice add_epoch(Range epoch, std::span<const EpochReport> reports);

  /// Returns the seconds that lower clocks have added to the run so far.
  double delay() const { return std::max(delay_, 0.0); }
  std::optional<double> prediction_error() const { return forecast_.error(); }
  /// Returns the speed of each rank's updates relative to the median rank's, or 0 if it is unknown.
  std::vector<double> speeds() const;
  const UniformClockEstimator& uniform_clock() const { return uniform_clock_; }

 private:
  void measure_epoch(std::span<const EpochReport> reports);
  Range horizon_after(Range epoch) const;
  void lower(Progress limit, Advice& advice, double Fractions::*resource) const;

  const Workload* workload_;
  Policy policy_;
  bool on_gpus_;
  ClockGroups groups_;
  StepGraph graph_;  ///< It covers the reported epoch first, and then the horizon.
  /// Where the run would be at full speed, given each epoch's measured rates.
  GraphState at_full_speed_;
  GraphState at_real_clocks_;
  RateLearner learner_;
  UniformClockEstimator uniform_clock_;
  Forecast forecast_;
  Index epochs_received_ = 0;
  double elapsed_ = 0;
  double delay_ = 0;
  double unslowed_ = 0;
  std::vector<double> reached_;  ///< The time at which each rank ended the last epoch.
  std::vector<double> update_seconds_, update_work_;
};

}  // namespace rubato::power
