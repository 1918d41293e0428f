// Estimates the time that lower clocks have added to a run.
//
// The StepGraph is followed twice with each epoch's measured rates: at full speed, and at the
// clocks that the ranks really had. The difference is delay. The measured time beyond the graph's
// is the stall, which any clock would have had in part.
#pragma once

#include <optional>

#include "power/model/epoch_report.hpp"
#include "power/model/step_graph.hpp"

namespace rubato::power {

class DelayEstimator {
 public:
  /// An epoch's seconds at full speed.
  struct Times {
    double measured, by_graph;
  };

  /// Clocks of `safe_speed` or more keep the allowance.
  DelayEstimator(const Workload& workload, double safe_speed)
      : workload_(&workload),
        safe_speed_(safe_speed),
        at_full_speed_(workload),
        at_real_clocks_(workload),
        reached_(workload.ranks()) {}

  /// Returns nothing for an epoch that includes the start-up or a pause.
  std::optional<Times> add_epoch(const StepGraph& epoch, std::span<const Rate> rates,
                                 std::span<const EpochReport> reports);

  double delay() const { return std::max(delay_, 0.0) + most_excess_stall_; }
  /// Returns the time that the epochs so far would have taken at full speed.
  double elapsed() const { return seconds_ - delay(); }
  const GraphState& at_full_speed() const { return at_full_speed_; }

 private:
  const Workload* workload_;
  double safe_speed_;
  GraphState at_full_speed_, at_real_clocks_;
  std::vector<double> reached_;  ///< The time at which each rank ended the last epoch.
  double seconds_ = 0;
  double delay_ = 0;
  std::optional<double> stall_per_step_;  ///< The largest that lower clocks are not blamed for.
  double excess_stall_ = 0;
  double most_excess_stall_ = 0;
};

}  // namespace rubato::power
