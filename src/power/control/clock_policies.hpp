// The policies that choose one clock's setting, given the levels that it has and the time that a
// switch takes.
#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "power/control/policy.hpp"

namespace rubato::power {

/// A clock's setting: one level, or two that alternate. A level is a fraction of full speed.
struct DutyCycle {
  double high = 1;
  double high_seconds = 0;
  double low = 1;
  double low_seconds = 0;  ///< This is 0 if the clock stays at `high`.

  bool alternates() const { return low_seconds > 0; }
};

/// The levels that a clock offers, and the cost of switching between them.
struct ClockLevels {
  std::span<const double> levels;  ///< They descend from 1.
  double switch_seconds = 0;       ///< During a switch, the lower level is assumed to hold.

  /// Returns the level to use during a wait. A switch that has never been timed might outlast the
  /// wait, so the first drop is by one level only.
  double resting_level() const {
    return switch_seconds > 0 || levels.size() < 2 ? levels.back() : levels[1];
  }
};

/// The policy of `reclaim` mode, which follows the ClockPlanner's target speed.
class ReclaimPolicy {
 public:
  /// A switch is taken to last `expected_switch_seconds` until one has been timed.
  ReclaimPolicy(const Policy& policy, double expected_switch_seconds)
      : expected_switch_seconds_(expected_switch_seconds),
        threshold_(policy.threshold),
        tolerance_(std::min(policy.threshold, policy.max_slowdown / 2)) {}

  struct SpeedTarget {
    double speed;
    double step_seconds, seconds_left;
  };

  /// Returns the new setting, or nothing if the clock is to stay as it is.
  std::optional<DutyCycle> follow(const SpeedTarget& target, const ClockLevels& clock_levels);

  /// Notes that the clock has been returned to full speed.
  void reset() { speed_ = 1; }

 private:
  double expected_switch_seconds_;
  /// The smallest drop in speed that is worth a switch.
  double threshold_;
  /// A level may fall short of the target by this much. Without it, a noisy target would ratchet
  /// the clock up.
  double tolerance_;
  double speed_ = 1;
};

/// The policy of `race` mode, which works at full speed and lowers the clock during long waits. It
/// expects a wait to last as long as the shorter of the last two that outlasted a switch.
class RaceToIdlePolicy {
 public:
  explicit RaceToIdlePolicy(const Policy& policy) : margin_(policy.margin) {}

  /// Returns for how long to lower the clock, if at all, so that it is back up when the wait ends.
  std::optional<double> on_idle(double now, double switch_seconds);
  void on_busy(double now, double switch_seconds);

 private:
  double margin_;
  std::optional<double> began_;
  double last_ = 0;
  double before_last_ = 0;
};

}  // namespace rubato::power
