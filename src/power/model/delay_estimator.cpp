#include "power/model/delay_estimator.hpp"

namespace rubato::power {

std::optional<DelayEstimator::Times> DelayEstimator::add_epoch(
    const StepGraph& epoch, std::span<const Rate> rates, std::span<const EpochReport> reports) {
  // An epoch's duration is the increase in the slowest rank's elapsed time.
  const double before = std::ranges::max(reached_);
  std::vector<Fractions> clocks(reports.size());
  double mean_clock = 0;
  for (std::size_t rank = 0; rank < reports.size(); ++rank) {
    reached_[rank] += reports[rank].seconds;
    clocks[rank] = reports[rank].clocks();
    mean_clock += clocks[rank].backend / static_cast<double>(clocks.size());
  }
  const double seconds = std::ranges::max(reached_) - before;
  // A pause synchronizes the ranks, and so ends the lead that any had.
  const bool was_paused = std::ranges::any_of(reports, &EpochReport::was_paused);
  if (was_paused) at_real_clocks_ = at_full_speed_ = GraphState(*workload_);
  const double unslowed = epoch.extend(at_full_speed_, rates);
  const double slowed = epoch.extend(at_real_clocks_, rates, clocks);
  delay_ += slowed - unslowed;
  seconds_ += was_paused ? slowed : seconds;
  if (was_paused || before == 0 || !(slowed > 0)) return {};

  // Small kernels follow the clock and messages do not, so half of the stall is taken to follow it.
  const double stall = seconds - slowed;
  const double stall_at_full_speed = stall * (1 + mean_clock) / 2;
  delay_ += stall - stall_at_full_speed;

  // Steps shrink, so none should stall longer than those whose clocks were high enough to keep the
  // allowance anyway. Any excess is a cost of lower clocks that the graph does not know. Single
  // epochs are noisy, so the delay gets the largest sum over successive ones.
  const auto steps = static_cast<double>(epoch.steps());
  const auto is_safe = [&](Fractions clock) {
    return std::min(clock.backend, clock.host) >= safe_speed_;
  };
  if (!stall_per_step_ || std::ranges::all_of(clocks, is_safe)) {
    stall_per_step_ = std::max(stall_per_step_.value_or(0), stall_at_full_speed / steps);
  } else {
    excess_stall_ = std::max(excess_stall_ + stall_at_full_speed - steps * *stall_per_step_, 0.0);
    most_excess_stall_ = std::max(most_excess_stall_, excess_stall_);
  }
  return Times{unslowed + stall_at_full_speed, unslowed};
}

}  // namespace rubato::power
