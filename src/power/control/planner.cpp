#include "power/control/planner.hpp"

#include <cmath>
#include <cstdio>
#include <utility>

#include "power/model/median.hpp"

namespace rubato::power {

ClockPlanner::ClockPlanner(const Workload& workload, const Policy& policy, bool on_gpus,
                           ClockGroups groups)
    : workload_(&workload),
      policy_(policy),
      on_gpus_(on_gpus),
      groups_(std::move(groups)),
      graph_(workload, on_gpus),
      at_full_speed_(workload),
      at_real_clocks_(workload),
      learner_(workload.ranks()),
      uniform_clock_(workload, policy, on_gpus),
      reached_(workload.ranks()),
      update_seconds_(workload.ranks()),
      update_work_(workload.ranks()) {}

Advice ClockPlanner::add_epoch(Range epoch, std::span<const EpochReport> reports) {
  const int ranks = workload_->ranks();
  // Learn the rates, and update the delay. The forecast comes first, since it must not see the
  // reports that it is scored against.
  graph_.move_to(epoch);
  forecast_.predict(graph_, at_full_speed_, learner_.expected());
  learner_.add_epoch(graph_, reports);
  measure_epoch(reports);

  // u_r = work_r / T over the horizon. The clocks in `advice` are still 1.
  Advice advice{std::vector<Fractions>(ranks), std::vector<Fractions>(ranks)};
  const Range horizon = horizon_after(epoch);
  graph_.move_to(horizon);
  const Progress unslowed = graph_.progress(learner_.cautious(), advice.clocks);
  const double seconds = unslowed.updates;
  if (!(seconds > 0)) return advice;
  advice.loads = graph_.loads(learner_.cautious(), seconds);
  for (int rank = 0; rank < ranks; ++rank) {
    const EpochReport& report = reports[rank];
    if (report.seconds > 0) advice.loads[rank].host += report.thread_cpu_seconds / report.seconds;
  }
  advice.step_seconds = seconds / static_cast<double>(horizon.size());
  const auto covered =
      static_cast<Index>(policy_.coverage * static_cast<double>(workload_->steps()));
  const double work_ahead = workload_->typical_work(horizon);
  if (covered > epoch.end && work_ahead > 0) {
    advice.seconds_left = seconds * workload_->typical_work({epoch.end, covered}) / work_ahead;
  }
  const double unspent = policy_.max_slowdown * (elapsed_ + advice.seconds_left) - delay_;
  advice.is_within_allowance =
      epoch.end >= workload_->steps_in_flight() && advice.seconds_left > 0 && unspent > 0;
  if (!advice.is_within_allowance) return advice;
  const double stretch = 1 + std::min(unspent / advice.seconds_left, 2 * policy_.max_slowdown);
  unslowed_ = seconds;
  const Progress limit{seconds * stretch, std::max(seconds, unslowed.panels) * stretch};
  lower(limit, advice, &Fractions::backend);
  if (on_gpus_) lower(limit, advice, &Fractions::host);
  return advice;
}

void ClockPlanner::measure_epoch(std::span<const EpochReport> reports) {
  const double before = std::ranges::max(reached_);
  std::vector<Fractions> clocks(reports.size());
  for (int rank = 0; rank < std::ssize(reports); ++rank) {
    const EpochReport& report = reports[rank];
    reached_[rank] += report.seconds;
    update_seconds_[rank] += report.update_seconds;
    update_work_[rank] += graph_.update_work(rank);
    if (report.update_seconds > 0)
      clocks[rank].backend = 1 / (1 + report.slowed_seconds / report.update_seconds);
  }
  const double seconds = std::ranges::max(reached_) - before;
  const bool was_paused = std::ranges::any_of(reports, &EpochReport::was_paused);
  if (was_paused) at_real_clocks_ = at_full_speed_ = GraphState(*workload_);
  const double unslowed = graph_.extend(at_full_speed_, learner_.latest());
  const double slowed = graph_.extend(at_real_clocks_, learner_.latest(), clocks);
  uniform_clock_.add_epoch(graph_, learner_.latest(), reports);
  if (std::getenv("DUMP")) {
    double mean = 0, top = 0, work = 0;
    for (auto c : clocks) mean += c.backend / clocks.size(), top = std::max(top, c.backend);
    for (auto& r : reports) work = std::max<double>(work, r.update_seconds);
    std::fprintf(stderr, "E %ld %ld %g %g %g %g %g %g %g %g\n", epochs_received_, graph_.steps(), seconds, unslowed, slowed, mean, top, work, delay_, learner_.noise());
  }
  if (epochs_received_++ == 0 || was_paused || !(slowed > 0)) return;
  const double delay = seconds * (1 - unslowed / slowed);
  forecast_.score(seconds - delay, unslowed);
  delay_ += delay;
  elapsed_ += seconds - delay;
}

/// Returns the steps to plan for. They are whole cycles of the grid, over which the block-cyclic
/// distribution evens out the ranks' work.
Range ClockPlanner::horizon_after(Range epoch) const {
  const Index cycle = std::max(workload_->grid().rows, workload_->grid().cols);
  const Index steps = std::max<Index>(epoch.size(), workload_->steps_in_flight() + 1);
  return {epoch.end,
          std::min(epoch.end + local::ceil_div(steps, cycle) * cycle, workload_->steps())};
}

void ClockPlanner::lower(Progress limit, Advice& advice, double Fractions::*resource) const {
  const bool is_host = resource == &Fractions::host;
  const std::vector<int>& groups = is_host ? groups_.host : groups_.backend;
  const auto group_of = [&](int rank) { return groups.empty() ? rank : groups[rank]; };
  const int ranks = workload_->ranks();
  std::vector<double> needs(ranks);
  for (int rank = 0; rank < ranks; ++rank)
    needs[group_of(rank)] = std::max(needs[group_of(rank)], advice.loads[rank].*resource);

  const auto set_pace = [&](double pace) {
    for (int rank = 0; rank < ranks; ++rank)
      advice.clocks[rank].*resource = std::clamp(needs[group_of(rank)] / pace, lowest_speed, 1.0);
  };
  const auto joules_at = [&](double pace) {
    set_pace(pace);
    const Progress slowed = graph_.progress(learner_.cautious(), advice.clocks);
    if (slowed.updates > limit.updates || slowed.panels > limit.panels) return HUGE_VAL;
    double joules = ranks * policy_.curve.idle_watts * slowed.updates;
    for (int rank = 0; rank < ranks; ++rank) {
      joules += work_joules(policy_.curve, advice.loads[rank].backend * unslowed_, advice.clocks[rank].backend);
    }
    return is_host ? 0 : joules;
  };
  double pace = 0;
  for (double step = limit.updates / unslowed_ / 2; step > 1e-3; step /= 2) {
    const double joules = joules_at(pace + step);
    if (joules < HUGE_VAL && joules <= joules_at(pace + step - 1e-3)) pace += step;
  }
  set_pace(pace / (1 + policy_.margin) + 1e-9);
}

std::vector<double> ClockPlanner::speeds() const {
  std::vector<double> speeds(update_work_.size());
  std::vector<double> known;
  for (std::size_t rank = 0; rank < speeds.size(); ++rank) {
    if (update_seconds_[rank] > 0 && update_work_[rank] > 0) {
      known.push_back(speeds[rank] = update_work_[rank] / update_seconds_[rank]);
    }
  }
  const double median = median_of(known);
  for (double& speed : speeds) speed = speed > 0 ? speed / median : 0;
  return speeds;
}

}  // namespace rubato::power
