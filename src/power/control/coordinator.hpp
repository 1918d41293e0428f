// The frequency coordinator lowers clocks to save energy, within an allowance of time. Each rank
// has one Coordinator, which observes one factorization.
//
// A clock is given as a speed f, which is a fraction of full speed. The model is that a kernel
// which takes t at full speed takes t / f. So a rank that is busy for the fraction u of the time,
// its load, can run at f = u and still keep up. 1 - u is its slack.
//
// The sweep is cut into about a hundred epochs of at least one step (see Workload). The control
// loop runs once for each epoch:
//
// 1. Measure. The Reporter sums this rank's kernel times, converted to full speed with the log of
//    its own clock: t = the integral of f over the kernel's interval.
// 2. Exchange. ReportExchange gives every rank all the reports, in one MPI_Iallgather. The ranks
//    poll it after each step, and never wait for it during the sweep.
// 3. Plan. Every rank runs the same ClockPlanner on the same reports, and gets a target for each
//    clock: f = min(1, u / x), where the pace x is as high as the allowance and the energy permit.
// 4. Choose a level. In `reclaim` mode, ReclaimPolicy maps the target to a level that the hardware
//    has, or to a duty cycle between two levels.
// 5. Apply. A ClockSetter's thread sets the RelativeClock, and logs the change for step 1.
//
// `observe` mode stops after step 3, and reports what the UniformClockEstimator has found.
// `race` mode ignores the targets: RaceToIdlePolicy lowers a clock only during long waits, and only
// while the ClockPlanner allows it.
//
// A rank has two resources with a clock: its back end, and the cores beside a GPU. Both return to
// full speed for a checkpoint and after the last step.
//
// The Reporter, the ClockPlanner and the policies use neither a real clock nor MPI, so rubato-sim
// runs the same code.
#pragma once

#include "dist/sweep/collective_observer.hpp"
#include "power/control/exchange.hpp"
#include "power/control/planner.hpp"
#include "power/control/reporter.hpp"
#include "power/hardware/clock_setter.hpp"
#include "power/hardware/rank_clocks.hpp"
#include "power/hardware/signal_cleanup.hpp"
#include "rubato/power.hpp"

namespace rubato::power {

class Coordinator : public dist::CollectiveObserver {
 public:
  Coordinator(dist::Runtime& runtime, PowerMode mode);
  ~Coordinator() override { stop(); }

  void set_up(const dist::View& working) override;
  /// Restores the clocks and returns the report. This is collective over the context, however the
  /// sweep has ended.
  PowerReport tear_down() override;

  bool wants_activities() const override { return true; }
  bool wants_idleness() const override { return mode_ == PowerMode::race; }
  void on_schedule(const dist::Schedule& schedule) override { workload_.emplace(schedule); }
  void on_start(const SweepInfo& sweep) override;
  void on_activity(const Activity& activity) override;
  void on_idleness(local::Idleness idleness) override;
  void on_progress(double fraction, double seconds) override;
  void on_pause() override;
  void on_finish() override { stop(); }

 private:
  /// The control state of one clock: the back end's, or that of the cores beside a GPU.
  struct Resource {
    Resource(const Policy& policy, double Fractions::*its_field)
        : field(its_field), reclaim_policy(policy, 0), race_policy(policy) {}

    /// Selects this resource's entry in the ClockPlanner's advice.
    double Fractions::*field;
    ReclaimPolicy reclaim_policy;
    RaceToIdlePolicy race_policy;
    RankClock clock;
    std::optional<ClockSetter> setter;
    /// The speeds that were really set.
    ClockLog log;
    /// The ClockPlanner's targets and loads over time, for the report.
    ClockLog advised, loads;
    bool is_idle = false;
  };

  double now() const;
  void update_logs();
  void sample_gpu_clock();
  void follow(const Advice& advice);
  void return_to_full_speed();
  void stop();
  void add_estimates(PowerReport& report) const;
  bool warn_of_failures();
  RankPower own_use();

  dist::Runtime* runtime_;
  PowerMode mode_;
  ClockControl control_;
  Policy policy_;
  dist::Communicator members_;  ///< The ranks of the working grid, numbered as in the Workload.
  ReportExchange exchange_{members_};
  std::array<Resource, 2> resources_;
  std::optional<SignalCleanup> signal_cleanup_;
  ClockSetter::Clock::time_point began_;
  std::optional<double> ended_;
  double cpu_seconds_until_ = 0;  ///< The calling thread's CPU time at the last report.
  /// The fraction of the GPU that an NCCL transfer may hold. It is the upper limit that NCCL is
  /// given, 8 multiprocessors. What a transfer really holds has not been measured.
  double message_load_ = 0;
  std::optional<Workload> workload_;
  std::optional<Reporter> reporter_;
  std::optional<ClockPlanner> planner_;
  std::vector<double> gpu_megahertz_;  ///< Samples of the GPU's clock.
  double next_sample_at_ = 0;
  double first_step_end_ = 0;
  double last_report_at_ = 0;
  Index steps_done_ = 0;
  Index epochs_received_ = 0;
  /// True if the host copies the matrix to its GPU through staging buffers. The plan does not count
  /// that work, so the cores then stay at full speed.
  bool is_staging_ = false;
  bool is_within_allowance_ = false;
};

}  // namespace rubato::power
