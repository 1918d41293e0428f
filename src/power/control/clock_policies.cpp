#include "power/control/clock_policies.hpp"

#include <algorithm>
#include <utility>

namespace rubato::power {

namespace {

/// A level is held for at least this many times the duration of a switch.
constexpr double hold_factor = 10;

}  // namespace

std::optional<DutyCycle> ReclaimPolicy::follow(const SpeedTarget& target,
                                               const ClockLevels& clock_levels, double now) {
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

  // A clock that is too slow rises at once. It falls only if that is worth a switch.
  const bool may_switch =
      target.seconds_left >= least_hold && (!changed_ || now - *changed_ >= least_hold);
  const bool must_rise = speed_ < enough;
  if (!must_rise && !(may_switch && speed <= speed_ - threshold_)) return {};
  speed_ = speed;
  changed_ = now;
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
