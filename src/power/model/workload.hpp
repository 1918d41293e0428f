// Counts each rank's work in each step of a sweep from its schedule, and cuts the
// steps into epochs.
#pragma once

#include <span>
#include <vector>

#include "dist/sweep/schedule_observer.hpp"
#include "local/method.hpp"
#include "power/model/dependencies.hpp"
#include "support/range.hpp"

namespace rubato::power {

using dist::ScheduledStep;
using local::Range;

/// Ranks are numbered along the rows of the working grid.
class Workload {
 public:
  explicit Workload(const dist::Schedule& schedule);

  Index steps() const { return std::ssize(schedule_); }
  const ScheduledStep& step(Index step) const { return schedule_[step]; }
  GridShape grid() const { return {rows_.ranks, cols_.ranks}; }
  int ranks() const { return rows_.ranks * cols_.ranks; }

  /// Returns true if a panel's messages are taken to follow the GPU's clock. With host panels, QR's
  /// wait for other GPUs' kernels, whereas LU's wait for the hosts.
  bool messages_follow_clock() const { return is_hybrid_ && traits_of(method_).has_tau; }
  /// Returns true if each rank's back end takes part in factoring every panel.
  bool ranks_have_every_panel() const { return cols_.ranks == 1 && !is_hybrid_; }
  const Leads& leads(Index step) const {
    return schedule_[step].factors ? dependencies_.factoring : dependencies_.fetching;
  }

  /// Returns true if an update waits for the whole previous update of its grid column.
  bool columns_work_in_step() const { return dependencies_.factoring.exchange <= 0; }

  /// Returns over how many steps a delay can stay hidden, because the ranks run ahead of each
  /// other.
  Index steps_in_flight() const { return steps_in_flight_; }

  /// Returns true if ranks with slack can run ahead of the others. With host panels,
  /// all ranks wait.
  bool ranks_gain_leads() const { return ranks() > 1 && !is_hybrid_; }
  /// Sets `work` to the multiplications of each rank's update in a step.
  void count_updates(Index step, std::span<double> work) const;
  /// Returns the last rank's multiplications over some steps. Its profile is typical of all ranks.
  double typical_work(Range steps) const {
    return work_before_[steps.end] - work_before_[steps.begin];
  }
  /// Returns the entries in a grid row's part of the step's panels, or in one grid column's share
  /// of that. They set the time to factor or send them.
  double panel(Index step) const;
  double panel(Index step, int col) const;

  /// Returns an epoch's steps. An epoch ends once it has about 1% of the work or of the steps.
  Range epoch(Index epoch) const { return epochs_.at(epoch); }

 private:
  void count_lower_entries();
  void cut_into_epochs();
  void add_lower_entries_from(Index column, double factor, std::span<double> work) const;

  Method method_;
  bool is_hybrid_;
  Axis rows_, cols_;
  std::vector<ScheduledStep> schedule_;
  Dependencies dependencies_;
  Index steps_in_flight_;
  std::vector<double> work_before_{0};
  std::vector<Range> epochs_;
  /// For Cholesky, entry [grid row][block column] counts the entries on and below the diagonal in
  /// that block column, and in the later ones of the same grid column.
  std::vector<std::vector<double>> lower_entries_;
};

}  // namespace rubato::power
