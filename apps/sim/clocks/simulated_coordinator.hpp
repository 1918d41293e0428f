// Runs the library's frequency coordinator on every rank of a replay. It takes the place of
// power::Coordinator, whose header explains the control loop.
//
// Each rank has its own Reporter and policies, and sees only what it would see on a cluster. All
// ranks' Planners would compute the same advice, so one ClockPlanner serves them all.
#pragma once

#include "power/control/planner.hpp"
#include "power/control/reporter.hpp"
#include "sim/clocks/simulated_clock.hpp"

namespace rubato::sim {

class SimulatedCoordinator : public ReplayObserver {
 public:
  SimulatedCoordinator(const Machine& machine, const power::Workload& workload, PowerMode mode,
                       const power::Policy& policy, power::ClockLevels clock_levels);

  void on_start(std::span<Processor* const> processors) override;
  void on_activity(int rank, const Activity& activity) override;
  void on_step_done(int rank) override;
  void on_work_change(int rank, CurrentWork current) override;
  void on_finish() override;

  const power::ClockPlanner& planner() const { return planner_; }
  const ClockUsage& usage() const { return usage_; }
  /// Returns, for each epoch, the real CPU time of planning divided by the epoch's simulated time.
  const std::vector<double>& planning_shares() const { return planning_shares_; }

 private:
  struct Member {
    Member(SimulatedCoordinator& all, int rank, Processor& processor);

    power::Reporter reporter;
    power::ReclaimPolicy reclaim_policy;
    power::RaceToIdlePolicy race_policy;
    SimulatedClock clock;
    Alarm spin_timeout;
    std::vector<double> step_ends;
    Index steps_done = 0;
    Index epochs_posted = 0;
    Index epochs_received = 0;
    bool is_waiting = false;
    bool is_within_allowance = false;
  };

  struct Round {
    std::vector<power::EpochReport> reports;
    int posted = 0;
    std::optional<double> arrival;  ///< It is set once all ranks have posted.
    power::Advice advice;
  };

  void post(int rank, const power::EpochReport& report);
  void follow(int rank, const power::Advice& advice);
  void on_long_wait(int rank);

  const Machine* machine_;
  const power::Workload* workload_;
  PowerMode mode_;
  power::Policy policy_;
  power::ClockLevels clock_levels_;
  power::ClockPlanner planner_;
  power::ClockLog host_clock_;  ///< The cores beside a GPU stay at full speed.
  std::deque<Member> members_;
  std::deque<Round> rounds_;
  double last_planned_ = 0;
  std::vector<double> planning_shares_;
  ClockUsage usage_;
};

}  // namespace rubato::sim
