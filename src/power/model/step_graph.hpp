// The length of the critical path through some steps, at given rates and clocks. Let T_r(x) be the
// time at which rank r's updates reach the progress x. With the Leads that a dry run has recorded,
//
//   factored[k]  = max(broadcast[k-1], T_owners(k - panel lead)) + the panel's time
//   broadcast[k] = max(factored[k], T_all(k - broadcast lead)) + its messages' time
//   T_r(k + 1)   = max(T_r(k), broadcast[k], T_column(k - exchange lead)) + work[r][k] rate[r] /
//   f[r]
//
// where T of several ranks is their latest.
#pragma once

#include <array>
#include <span>

#include "power/model/step_accounts.hpp"
#include "power/model/workload.hpp"

namespace rubato::power {

/// The seconds that a panel takes, as a linear function of its entries.
struct PanelRate {
  PanelTimes seconds_for(double entries) const {
    const double size = entries + overhead;
    return {size * per_entry.look_ahead, size * per_entry.kernels, size * per_entry.host,
            size * per_entry.link, entries * per_entry.messages};
  }

  PanelTimes per_entry;
  /// The fixed cost, in entries. Launches and column-by-column work take time however few the rows
  /// are. One overhead is fitted to the sum of all parts except the messages.
  double overhead = 0;
};

/// A rank's seconds per unit of work, at full speed.
struct Rate {
  double update = 0;  ///< The seconds per multiplication.
  PanelRate factoring;
  PanelRate fetching;
};

/// A speed or a load for each of a rank's two resources.
struct Fractions {
  double backend = 1;
  double host = 1;  ///< The cores beside a GPU.
};

/// Factors on each rank's update time, for a few steps that repeat. It may be empty.
using Noise = std::vector<std::vector<double>>;

/// The seconds by which some steps advance the end of the last update, and of the last broadcast.
struct Progress {
  double updates = 0;
  double panels = 0;
};

/// The state of the recurrence between two steps. All times are in seconds.
struct GraphState {
  explicit GraphState(const Workload& workload)
      : updates(workload.steps_in_flight() + 1, std::vector<Interval>(workload.ranks())),
        fetched(workload.grid().cols) {}

  std::vector<std::vector<Interval>> updates;  ///< Each rank's last few updates, the latest first.
  std::vector<double> fetched;  ///< When each grid column ended its last fetch of a panel.
  double broadcast = 0;         ///< When the last panel reached all ranks.
  bool has_just_factored = false;
};

class StepGraph {
 public:
  StepGraph(const Workload& workload, bool on_gpus);

  /// Selects the steps that the other functions evaluate. They must begin no earlier than the
  /// previous selection.
  void move_to(Range steps);

  /// Evaluates the steps at these clocks. A few earlier steps run first, so that the pipeline is
  /// full, as it is in a real run.
  Progress progress(std::span<const Rate> rates, std::span<const Fractions> clocks,
                    const Noise& noise = {}) const;
  /// Returns the critical path's length at full speed.
  double seconds(std::span<const Rate> rates) const {
    return progress(rates, std::vector<Fractions>(rates.size())).updates;
  }
  /// Advances `state` through the steps, and returns the seconds that they add.
  double extend(GraphState& state, std::span<const Rate> rates,
                std::span<const Fractions> clocks) const {
    return advance(state, steps_, rates, clocks, {}).updates;
  }
  /// Does the same at full speed.
  double extend(GraphState& state, std::span<const Rate> rates) const {
    return extend(state, rates, std::vector<Fractions>(rates.size()));
  }

  /// Returns each rank's load: the time of its work at full speed, divided by `seconds`.
  std::vector<Fractions> loads(std::span<const Rate> rates, double seconds) const;

  Index steps() const { return steps_.size(); }
  double update_work(int rank) const { return update_work_[rank]; }
  double panel_entries() const { return panel_entries_; }

 private:
  Progress advance(GraphState& state, Range steps, std::span<const Rate> rates,
                   std::span<const Fractions> clocks, const Noise& noise) const;
  std::vector<double> column_times(const GraphState& state, double lead) const;
  void count_work(Index step, std::span<double> work) const;
  const PanelRate& panel_rate(Index step, const Rate& rate) const {
    return workload_->step(step).factors ? rate.factoring : rate.fetching;
  }

  const Workload* workload_;
  Range steps_;
  bool on_gpus_;
  Index first_ = 0;
  Index counted_ = 0;
  /// The work of `counted_` steps from `first_` on. Any further entries are kept for reuse.
  std::vector<std::vector<double>> updates_;
  std::vector<double> update_work_;
  double panel_entries_ = 0;
};

}  // namespace rubato::power
