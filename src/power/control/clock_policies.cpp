#include "power/control/clock_policies.hpp"

#include <algorithm>
#include <utility>

namespace rubato::power {

namespace {

/// A clock is lowered only for at least this many times the duration of a switch.
constexpr double hold_factor = 10;

}  // namespace

std::optional<DutyCycle> ReclaimPolicy::follow(const SpeedTarget& target,
                                               const ClockLevels& clock_levels) {
  // Start with the lowest level that is at least the target.
  const auto lower =
      std::ranges::find_if(clock_levels.levels, [&](double level) { return level < target.speed; });
  DutyCycle cycle{.high = lower == clock_levels.levels.begin() ? 1 : *std::prev(lower)};
  double speed = cycle.high;

  // Alternate with the level below, so that the mean speed is the target:
  //   slow_seconds = step_seconds (high - target) / (high - low)
  // Ranks are only a step or two apart, so one cycle must fit within one step.
  const double switch_seconds =
      clock_levels.switch_seconds > 0 ? clock_levels.switch_seconds : expected_switch_seconds_;
  const double least_hold = hold_factor * switch_seconds;
  if (lower != clock_levels.levels.end() && speed - target.speed >= threshold_ &&
      target.step_seconds >= least_hold) {
    const double slow_seconds = target.step_seconds * (speed - target.speed) / (speed - *lower);
    // The switch back up also runs at the low level.
    if (const double low_seconds = slow_seconds - switch_seconds; low_seconds > switch_seconds) {
      cycle = {cycle.high, target.step_seconds - low_seconds, *lower, low_seconds};
      speed = target.speed;
    }
  }

  // The level below will do if it is within the tolerance, but never in place of full speed.
  const double enough = target.speed < 1 ? target.speed - tolerance_ : 1;
  if (!cycle.alternates() && lower != clock_levels.levels.end() && *lower > enough)
    speed = cycle.high = *lower;

  // Where switches are slow, a clock follows only an error of twice the usual size, so that a noisy
  // target does not keep it switching. It falls only if the rest of the run repays the switch.
  const double leeway = target.step_seconds < least_hold && target.speed < 1 ? 2 : 1;
  const bool must_rise = speed_ < target.speed - leeway * (target.speed - enough);
  const bool may_fall = target.seconds_left >= least_hold && speed <= speed_ - threshold_ &&
                        target.speed <= speed_ - leeway * threshold_;
  if (!must_rise && !may_fall) return {};
  speed_ = speed;
  return cycle;
}

std::optional<double> RaceToIdlePolicy::on_idle(double now, double switch_seconds) {
  began_ = now;
  const double expected = std::min(last_, before_last_) * (1 - margin_);
  if (!(expected > hold_factor * switch_seconds)) return {};
  return expected - switch_seconds;
}

void RaceToIdlePolicy::on_busy(double now, double switch_seconds) {
  const std::optional<double> began = std::exchange(began_, std::nullopt);
  if (began && now - *began > switch_seconds) before_last_ = std::exchange(last_, now - *began);
}

}  // namespace rubato::power
