#include "sim/clocks/simulated_coordinator.hpp"

#include <ctime>

#include "support/backoff.hpp"

namespace rubato::sim {

namespace {

/// A real rank knows only the most that NCCL may hold of its GPU. So the coordinator is given the
/// load of a moving transfer, and not that of a waiting one.
double message_load_on(const Machine& machine) {
  return machine.is_gpu() ? machine.message_load.value.moving : 0;
}

}  // namespace

SimulatedCoordinator::Member::Member(SimulatedCoordinator& all, int rank, Processor& processor)
    : reporter(*all.workload_, rank, all.machine_->is_gpu(), message_load_on(*all.machine_)),
      reclaim_policy(all.policy_, all.policy_.curve.switch_seconds),
      race_policy(all.policy_),
      clock(processor, all.clock_levels_, all.usage_),
      spin_timeout([&all, rank] { all.on_long_wait(rank); }),
      step_ends(all.workload_->steps()) {}

SimulatedCoordinator::SimulatedCoordinator(const Machine& machine, const power::Workload& workload,
                                           PowerMode mode, const power::Policy& policy,
                                           power::ClockLevels clock_levels)
    : machine_(&machine),
      workload_(&workload),
      mode_(mode),
      policy_(policy),
      clock_levels_(clock_levels),
      planner_(workload, policy, machine.is_gpu()) {}

void SimulatedCoordinator::on_start(std::span<Processor* const> processors) {
  last_planned_ = now();
  for (Processor* processor : processors) {
    members_.emplace_back(*this, narrow(members_.size()), *processor);
  }
}

void SimulatedCoordinator::on_activity(int rank, const Activity& activity) {
  Member& member = members_[rank];
  member.reporter.accounts().add(activity, member.clock.log(), host_clock_);
  if (activity.stage == Stage::none || activity.work == Work::transfer) return;
  member.step_ends[activity.step] = activity.time.end;
}

void SimulatedCoordinator::on_step_done(int rank) {
  Member& member = members_[rank];
  const double end = member.step_ends[member.steps_done++];
  if (const auto report = member.reporter.on_step_done(end, member.clock.log()))
    post(rank, *report);
  if (member.steps_done == 2) follow(rank, planner_.before_reports(end - member.step_ends[0]));
  for (; member.epochs_received < member.epochs_posted; ++member.epochs_received) {
    const Round& round = rounds_[member.epochs_received];
    if (!round.arrival || *round.arrival > now()) break;
    follow(rank, round.advice);
  }
  if (member.steps_done < workload_->steps()) return;
  member.is_within_allowance = false;
  member.clock.apply({});
}

void SimulatedCoordinator::on_work_change(int rank, CurrentWork current) {
  if (mode_ != PowerMode::race) return;
  Member& member = members_[rank];
  const std::chrono::duration<double> spin = local::Backoff::longest_spin;
  if (current.is_idle()) return member.spin_timeout.set(now() + spin.count());
  member.spin_timeout.cancel();
  if (!std::exchange(member.is_waiting, false)) return;
  member.race_policy.on_busy(now(), member.clock.clock_levels().switch_seconds);
  member.clock.apply({});
}

void SimulatedCoordinator::on_finish() {
  for (Member& member : members_) member.clock.charge_usage();
}

void SimulatedCoordinator::post(int rank, const power::EpochReport& report) {
  const Index epoch = members_[rank].epochs_posted++;
  if (epoch == std::ssize(rounds_)) rounds_.emplace_back().reports.resize(members_.size());
  Round& round = rounds_[epoch];
  round.reports[rank] = report;
  if (++round.posted < std::ssize(members_)) return;

  round.arrival = now() + machine_->host_collective_seconds(round.posted, round.posted);
  const std::clock_t began = std::clock();
  round.advice = planner_.add_epoch(workload_->epoch(epoch), round.reports);
  const double planning = static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC;
  const double length = now() - std::exchange(last_planned_, now());
  if (length > 0) planning_shares_.push_back(planning / length);
}

void SimulatedCoordinator::follow(int rank, const power::Advice& advice) {
  Member& member = members_[rank];
  member.is_within_allowance = advice.is_within_allowance;
  if (mode_ != PowerMode::reclaim) return;
  const power::ReclaimPolicy::SpeedTarget requested{advice.clocks[rank].backend,
                                                    advice.step_seconds, advice.seconds_left};
  if (const auto cycle = member.reclaim_policy.follow(requested, member.clock.clock_levels())) {
    member.clock.apply(*cycle);
  }
}

void SimulatedCoordinator::on_long_wait(int rank) {
  Member& member = members_[rank];
  member.is_waiting = true;
  const auto seconds =
      member.race_policy.on_idle(now(), member.clock.clock_levels().switch_seconds);
  if (seconds && member.is_within_allowance) member.clock.lower_for(*seconds);
}

}  // namespace rubato::sim
