#include "power/control/uniform_clock.hpp"

#include <cmath>

namespace rubato::power {

UniformClockEstimator::UniformClockEstimator(const Workload& workload, Policy policy, bool on_gpus)
    : policy_(std::move(policy)), on_gpus_(on_gpus) {
  clocks_.push_back({1, GraphState(workload)});
  for (const double speed : UniformClocks::speeds) clocks_.push_back({speed, GraphState(workload)});
}

void UniformClockEstimator::add_epoch(const StepGraph& epoch, std::span<const Rate> rates,
                                      std::span<const EpochReport> reports) {
  for (Clock& clock : clocks_) {
    const std::vector<Fractions> speeds(rates.size(), {.backend = clock.speed});
    clock.seconds += epoch.extend(clock.state, rates, speeds);
  }
  for (const EpochReport& report : reports) {
    // A GPU's panels mostly run beside its updates.
    busy_ += report.update_seconds + (on_gpus_ ? 0 : report.factored.kernels);
    elapsed_ += report.seconds;
  }
}

ClockEstimate UniformClockEstimator::estimate(double speed, double slowdown,
                                              std::optional<double> megahertz) const {
  const auto saved = [&](const PowerCurve& curve) {
    const double busy = std::min(busy_ / elapsed_, 1.0);
    return 1 - (curve.idle_watts * (1 + slowdown) + work_joules(curve, busy, speed)) /
                   (curve.idle_watts + work_joules(curve, busy, 1));
  };
  if (megahertz) megahertz = std::ceil(*megahertz * clock_for(policy_.curve, speed));
  return {speed, megahertz, slowdown, saved(policy_.curve), saved(policy_.steepest_curve)};
}

std::optional<UniformClocks> UniformClockEstimator::result(std::optional<double> megahertz) const {
  if (!(clocks_.front().seconds > 0 && elapsed_ > 0)) return {};
  const double allowed = policy_.max_slowdown;
  ClockEstimate above = estimate(1, 0, megahertz);
  UniformClocks result{{}, above};
  for (std::size_t row = 0; row < result.estimates.size(); ++row) {
    const Clock& clock = clocks_[row + 1];
    const double slowdown = clock.seconds / clocks_.front().seconds - 1;
    ClockEstimate within = result.estimates[row] = estimate(clock.speed, slowdown, megahertz);
    if (above.slowdown > allowed) continue;
    if (slowdown > allowed) {
      // The time is convex in 1 / f, so a linear interpolation stays within the allowance.
      const double part = (allowed - above.slowdown) / (slowdown - above.slowdown);
      within = estimate(1 / std::lerp(1 / above.speed, 1 / clock.speed, part), allowed, megahertz);
    }
    if (within.least_saved > result.advised.least_saved) result.advised = within;
    above = result.estimates[row];
  }
  return result;
}

}  // namespace rubato::power
