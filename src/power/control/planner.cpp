#include "power/control/planner.hpp"

#include <cmath>
#include <utility>

namespace rubato::power {

namespace {

/// The pace is found to within this.
constexpr double pace_resolution = 1e-3;

}  // namespace

ClockPlanner::ClockPlanner(const Workload& workload, const Policy& policy, bool on_gpus,
                           ClockGroups groups)
    : workload_(&workload),
      policy_(policy),
      on_gpus_(on_gpus),
      groups_(std::move(groups)),
      graph_(workload, on_gpus),
      learner_(workload.ranks()),
      delay_estimator_(workload, 1 / (1 + policy.max_slowdown) - policy.threshold),
      uniform_clock_(workload, policy, on_gpus) {}

Advice ClockPlanner::before_reports(double seconds) const {
  const double allowed = policy_.coverage > 0 ? policy_.max_slowdown : 0;
  const double speed = std::min((1 + policy_.margin) / (1 + allowed), 1.0);
  const std::vector<Fractions> clocks(workload_->ranks(), {.backend = speed});
  return {clocks, {}, seconds, seconds > 0 ? seconds_left({1, 2}, seconds) - seconds : 0};
}

Advice ClockPlanner::add_epoch(Range epoch, std::span<const EpochReport> reports) {
  const int ranks = workload_->ranks();
  // The forecast comes first, since it must not see the reports that it is scored against.
  graph_.move_to(epoch);
  forecast_.predict(graph_, delay_estimator_.at_full_speed(), learner_.expected());
  learner_.add_epoch(graph_, reports);
  uniform_clock_.add_epoch(graph_, learner_.latest(), reports);
  if (const auto times = delay_estimator_.add_epoch(graph_, learner_.latest(), reports))
    forecast_.score(times->measured, times->by_graph);

  // u_r = work_r / T over the horizon. The clocks in `advice` are still 1.
  Advice advice{std::vector<Fractions>(ranks), std::vector<Fractions>(ranks)};
  const Range horizon = horizon_after(epoch);
  graph_.move_to(horizon);
  const Progress unslowed = graph_.progress(learner_.cautious(), advice.clocks, learner_.noise());
  const double seconds = unslowed.updates;
  if (!(seconds > 0)) return advice;
  advice.loads = graph_.loads(learner_.cautious(), seconds);
  for (int rank = 0; rank < ranks; ++rank) {
    const EpochReport& report = reports[rank];
    if (report.seconds > 0) advice.loads[rank].host += report.thread_cpu_seconds / report.seconds;
  }
  // The first epoch's rates include the start-up, so its advice starts no switch.
  if (epoch.begin == 0) return {before_reports(0).clocks, advice.loads};

  advice.step_seconds = seconds / static_cast<double>(horizon.size());
  advice.seconds_left = seconds_left(horizon, seconds);
  const double unspent =
      policy_.max_slowdown * (delay_estimator_.elapsed() + advice.seconds_left) - delay();
  advice.is_within_allowance = advice.seconds_left > 0 && unspent > 0;
  // Once the allowance is spent, only slack that costs no time is taken. If the delay grows all
  // the same, by half of the smallest step of a clock, all clocks return to full speed.
  const double overrun = std::min(policy_.threshold, policy_.max_slowdown) / 2;
  if (!(advice.seconds_left > 0 && unspent > -overrun * delay_estimator_.elapsed())) return advice;

  // Near the end, the time ahead is too small and uncertain to take all that is unspent.
  const double stretch =
      1 + std::clamp(unspent / advice.seconds_left, 0.0, 2 * policy_.max_slowdown);
  // Limit the panels too. Updates shrink from step to step, which can hide that panels fall behind.
  const Progress limit{seconds * stretch, std::max(seconds, unslowed.panels) * stretch};
  lower(seconds, limit, advice, &Fractions::backend);
  if (on_gpus_) lower(seconds, limit, advice, &Fractions::host);
  return advice;
}

/// Returns the steps to plan for. They are whole cycles of the grid, over which the block-cyclic
/// distribution evens out the ranks' work.
Range ClockPlanner::horizon_after(Range epoch) const {
  const Index cycle = std::max(workload_->grid().rows, workload_->grid().cols);
  const Index steps = std::max<Index>(epoch.size(), workload_->steps_in_flight() + 1);
  return {epoch.end,
          std::min(epoch.end + local::ceil_div(steps, cycle) * cycle, workload_->steps())};
}

/// Given the seconds of some steps, returns the time from their start to the end of the coverage.
double ClockPlanner::seconds_left(Range steps, double seconds) const {
  const auto covered =
      static_cast<Index>(policy_.coverage * static_cast<double>(workload_->steps()));
  if (covered <= steps.begin || !(workload_->typical_work(steps) > 0)) return 0;
  return seconds * workload_->typical_work({steps.begin, covered}) / workload_->typical_work(steps);
}

/// Sets one resource's clocks, by bisection on the pace. Ranks that share a clock go by the highest
/// of their loads. The cores beside GPUs have no power curve, and take up what time is left.
void ClockPlanner::lower(double seconds, Progress limit, Advice& advice,
                         double Fractions::*resource) const {
  const bool is_host = resource == &Fractions::host;
  const std::vector<int>& groups = is_host ? groups_.host : groups_.backend;
  const auto group_of = [&](int rank) { return groups.empty() ? rank : groups[rank]; };
  const int ranks = workload_->ranks();
  std::vector<double> loads(ranks);
  for (int rank = 0; rank < ranks; ++rank)
    loads[group_of(rank)] = std::max(loads[group_of(rank)], advice.loads[rank].*resource);

  const auto set_pace = [&](double pace) {
    for (int rank = 0; rank < ranks; ++rank) {
      const double load = loads[group_of(rank)];
      advice.clocks[rank].*resource = load >= pace ? 1 : std::max(load / pace, lowest_speed);
    }
  };
  const auto joules_at = [&](double pace) {
    set_pace(pace);
    const Progress slowed = graph_.progress(learner_.cautious(), advice.clocks, learner_.noise());
    if (slowed.updates > limit.updates || slowed.panels > limit.panels) return HUGE_VAL;
    double joules = ranks * policy_.curve.idle_watts * slowed.updates;
    for (int rank = 0; rank < ranks; ++rank) {
      joules += work_joules(policy_.curve, advice.loads[rank].backend * seconds,
                            advice.clocks[rank].backend);
    }
    return is_host ? 0 : joules;
  };
  double pace = 0;
  for (int halvings = 1; std::ldexp(1, -halvings) > pace_resolution / 2; ++halvings) {
    const double more = pace + std::ldexp(limit.updates / seconds, -halvings);
    const double joules = joules_at(more);
    if (joules < HUGE_VAL && joules <= joules_at(more - pace_resolution)) pace = more;
  }
  set_pace(pace / (1 + policy_.margin));
}

}  // namespace rubato::power
