#include "power/planner.hpp"

#include <cmath>
#include <utility>

#include "dist/sweep/stages.hpp"
#include "power/column_margins.hpp"
#include "power/median.hpp"

namespace rubato::power {

namespace {

/// In epochs at full speed. The graph has an epoch's mean paces, so where a column works in step
/// the noise of the single steps is in the stall. That takes some two dozen steps to even out.
int stall_memory_for(const Workload& workload) {
  const Index steps = workload.epoch(0).size();
  if (!workload.columns_work_in_step() || steps == 1) return 4;
  return narrow(std::clamp<Index>(24 / steps, 4, 8));
}

/// Where GPUs factor the panels and a column works in step: the part of the first step's stall that
/// later ones keep, over the part that shrinks with the panels. It is fitted in the simulator.
constexpr double lasting_stall = 2;

/// In load, beside the median rank.
constexpr double far_behind = 0.1;

/// In units of `max_slowdown`: the margin when the allowance is used up. It is fitted in the
/// simulator, as are the shapes in `margins_for`.
constexpr double braking = 1.5;

/// The median rank's, beside the busiest.
double usual_slack(std::span<const Shares> loads) {
  std::vector<double> busy;
  for (const Shares& load : loads) busy.push_back(load.backend);
  return std::ranges::max(busy) - median_of(busy);
}

}  // namespace

Planner::Planner(const Workload& workload, const Policy& policy, bool on_gpus, ClockGroups groups)
    : workload_(&workload),
      policy_(policy),
      on_gpus_(on_gpus),
      groups_(std::move(groups)),
      graph_(workload, on_gpus),
      at_full_speed_(workload),
      learner_(workload.ranks()),
      reached_(workload.ranks()),
      update_seconds_(workload.ranks()),
      update_work_(workload.ranks()) {}

Advice Planner::hear(Range epoch, std::span<const EpochReport> reports) {
  const int ranks = workload_->ranks();
  graph_.move_to(epoch);
  forecast_.predict(graph_, at_full_speed_, learner_.expected());
  learner_.hear(graph_, reports);
  judge(reports);

  Advice advice{std::vector<Shares>(ranks), std::vector<Shares>(ranks)};
  const Range horizon = horizon_after(epoch);
  graph_.move_to(horizon);
  const Progress unslowed = graph_.progress(learner_.cautious(), advice.clocks);
  const double seconds = unslowed.updates;
  if (!(seconds > 0)) return advice;
  advice.loads = graph_.loads(learner_.cautious(), seconds);
  for (int rank = 0; rank < ranks; ++rank) {
    const EpochReport& report = reports[rank];
    if (report.seconds > 0) advice.loads[rank].host += report.driving_seconds / report.seconds;
  }
  advice.step_seconds = seconds / static_cast<double>(horizon.size());
  const auto covered =
      static_cast<Index>(policy_.coverage * static_cast<double>(workload_->steps()));
  const double work_ahead = workload_->typical_work(horizon);
  if (covered > epoch.end && work_ahead > 0) {
    advice.seconds_left = seconds * workload_->typical_work({epoch.end, covered}) / work_ahead;
  }
  // Part of the allowance is held back until late, since a delay shows an epoch after it began.
  const double allowance = policy_.max_slowdown * (0.75 * elapsed_ + 0.25 * advice.seconds_left);
  advice.is_within_allowance = epoch.end >= dist::panel_slots && has_seen_enough(advice.loads) &&
                               advice.seconds_left > 0 && delay() < allowance;
  if (!advice.is_within_allowance) return advice;

  const std::vector<double> margins = margins_for(advice.loads, delay() / allowance);
  const double stretch = 1 + policy_.max_slowdown;
  const Progress limit{seconds * stretch, std::max(seconds, unslowed.panels) * stretch};
  lower(limit, margins, advice, &Shares::backend);
  if (on_gpus_) lower(limit, margins, advice, &Shares::host);
  return advice;
}

/// An epoch lasts as long as it moves the latest rank on. What that exceeds the time at full speed
/// by is the delay.
void Planner::judge(std::span<const EpochReport> reports) {
  const double before = std::ranges::max(reached_);
  bool was_slowed = false;
  bool was_paused = false;
  for (int rank = 0; rank < std::ssize(reports); ++rank) {
    reached_[rank] += reports[rank].seconds;
    update_seconds_[rank] += reports[rank].update_seconds;
    update_work_[rank] += graph_.update_work(rank);
    // Rounding leaves a trace even at full speed.
    was_slowed = was_slowed || reports[rank].slowed_seconds > 1e-4 * reports[rank].seconds;
    was_paused = was_paused || reports[rank].was_paused;
  }
  const double seconds = std::ranges::max(reached_) - before;
  // A rank's lead hides its slow epochs, until a pause lines the ranks up.
  if (was_paused) at_full_speed_ = Front(*workload_);
  const double carried_on = graph_.carry_on(at_full_speed_, learner_.latest());
  const double by_graph =
      workload_->ranks_gain_leads() ? carried_on : graph_.seconds(learner_.latest());
  // The first epoch has the start in it, and kernels that are yet to be loaded.
  if (epochs_heard_++ == 0 || was_paused) return;
  elapsed_ += seconds;
  forecast_.score(seconds, carried_on);

  const auto steps = static_cast<double>(graph_.steps());
  const double exposure = exposure_to_stalls();
  const double beyond = seconds - by_graph;
  if (was_slowed) {
    delay_ += beyond - stall_ * exposure;
    slowed_.steps += steps;
    slowed_.stall += stall_ * exposure;
    slowed_exposure_ += exposure;
    return;
  }
  stall_samples_ = std::min(stall_samples_ + 1, stall_memory_for(*workload_));
  if (has_noise_in_stalls() && slowed_exposure_ > 0) {
    // One unlucky epoch must not excuse all the delay so far, so it counts only in part.
    const double change = (beyond / exposure - stall_) / 4;
    stall_ += change;
    // Noise alone would go on excusing more.
    const double most = std::max(policy_.max_slowdown * elapsed_ / 2 - excused_, 0.0);
    const double excuse = std::clamp(change * slowed_exposure_, 0.0, std::min(most, delay()));
    excused_ += excuse;
    delay_ = delay() - excuse;
    return;
  }
  // The larger steps before this one have stalled at least as long, whatever was assumed of them.
  const Slowed slowed = std::exchange(slowed_, {});
  delay_ = std::max(delay_ - std::max(beyond / steps * slowed.steps - slowed.stall, 0.0), 0.0);
  const int weight = slowed.steps > 0 ? std::min(stall_samples_, 2) : stall_samples_;
  stall_ += (beyond / exposure - stall_) / weight;
}

bool Planner::has_noise_in_stalls() const {
  return on_gpus_ && workload_->ranks_gain_leads() && workload_->columns_work_in_step();
}

/// What an epoch's stall is taken to be in proportion to: the entries of its panels.
double Planner::exposure_to_stalls() const {
  if (!has_noise_in_stalls()) return graph_.panel_entries();
  return graph_.panel_entries() +
         lasting_stall * workload_->panel(0) * static_cast<double>(graph_.steps());
}

/// The delay is known no better than the stall, which shows only at full speed. That is worth
/// waiting for, unless one rank is far behind the rest.
bool Planner::has_seen_enough(std::span<const Shares> loads) const {
  if (stall_samples_ == stall_memory_for(*workload_)) return true;
  return stall_samples_ > 0 && usual_slack(loads) > far_behind;
}

/// Whole cycles of the grid, over which the ranks' shares even out.
Range Planner::horizon_after(Range epoch) const {
  const Index cycle = std::max(workload_->grid().rows, workload_->grid().cols);
  const Index steps = std::max<Index>(epoch.size(), dist::panel_slots + 1);
  return {epoch.end,
          std::min(epoch.end + local::ceil_div(steps, cycle) * cycle, workload_->steps())};
}

/// Margins grow as the allowance is used up, so that a delay levels off before it stops the saving.
std::vector<double> Planner::margins_for(std::span<const Shares> loads, double used) const {
  const double brake = braking * policy_.max_slowdown;
  if (!workload_->columns_work_in_step())
    return std::vector<double>(loads.size(), policy_.margin + brake * used * used);

  // Here any slowing costs some time, so that is spent on purpose until the brake takes it back.
  // Little slack is not worth much delay. With host panels, the GPUs' part in those uses it up.
  const double busiest = std::ranges::max(loads, {}, &Shares::backend).backend;
  const double worth = workload_->is_hybrid() ? 0 : usual_slack(loads) / 2;
  const double noise = learner_.noise();
  std::vector<double> margins =
      column_margins(loads, workload_->grid(), noise, std::clamp(worth, brake / 30, brake));
  for (int rank = 0; rank < std::ssize(loads); ++rank) {
    // The more slack a rank has, the more it loses if a delay sends it back to full speed.
    const double slack = busiest - loads[rank].backend;
    const double caution = std::min(slack * slack / 4, noise);
    margins[rank] =
        policy_.margin + std::max(margins[rank] + caution + brake * std::pow(used, 3), 0.0);
  }
  return margins;
}

/// Gives each rank the clock at which its load fills the time, or as much of that slowing as the
/// graph shows to be harmless: slack that lies behind the critical path cannot be used.
void Planner::lower(Progress limit, std::span<const double> margins, Advice& advice,
                    double Shares::*resource) const {
  const std::vector<int>& groups = resource == &Shares::host ? groups_.host : groups_.backend;
  const auto group_of = [&](int rank) { return groups.empty() ? rank : groups[rank]; };
  const int ranks = workload_->ranks();
  std::vector<double> needs(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    double& need = needs[group_of(rank)];
    const double load = advice.loads[rank].*resource * (1 + margins[rank]);
    need = std::max(need, std::clamp(load, lowest_share, 1.0));
  }

  const auto slow_by = [&](double portion) {
    for (int rank = 0; rank < ranks; ++rank) {
      advice.clocks[rank].*resource = 1 - portion * (1 - needs[group_of(rank)]);
    }
  };
  const auto is_harmless = [&](double portion) {
    slow_by(portion);
    // Updates that shrink from step to step can hide that the panels are falling behind.
    const Progress slowed = graph_.progress(learner_.cautious(), advice.clocks);
    return slowed.updates <= limit.updates && slowed.panels <= limit.panels;
  };
  if (is_harmless(1)) return;
  double portion = 0;
  for (int halvings = 1; halvings <= 5; ++halvings) {
    const double more = portion + std::ldexp(1, -halvings);
    if (is_harmless(more)) portion = more;
  }
  slow_by(portion);
}

std::vector<double> Planner::speeds() const {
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
