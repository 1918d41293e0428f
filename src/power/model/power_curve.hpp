// Evaluates a PowerCurve, and gives the curves that are assumed where none has been measured.
#pragma once

#include "rubato/options.hpp"

namespace rubato::power {

/// Busy power is assumed to grow as the clock to an exponent between these two.
inline constexpr double least_exponent = 1.5;
inline constexpr double most_exponent = 2.4;

/// Returns the busy power at a fraction of full speed. Between two neighbouring states, watts =
/// idle_watts + c speed^a, where c and a are fitted to those two.
double busy_watts(const PowerCurve& curve, double speed);

/// Returns the energy beyond idle power of work that takes `seconds` at full speed.
inline double work_joules(const PowerCurve& curve, double seconds, double speed) {
  return seconds / speed * (busy_watts(curve, speed) - curve.idle_watts);
}

/// Returns the clock that gives a fraction of full speed, as a fraction of the first state's clock.
/// It is the speed itself, unless the states have their megahertz.
double clock_for(const PowerCurve& curve, double speed);

/// Returns the curve with the same idle and top power, and one exponent a for all speeds.
PowerCurve with_exponent(const PowerCurve& curve, double exponent);

/// Returns 125 + 575 speed^exponent watts, which suits an H100. A switch takes half a second, which
/// is about the longest that has been reported for a GPU.
inline PowerCurve assumed_curve(double exponent) {
  return with_exponent({125, {{1, 700}}, 0.5}, exponent);
}

}  // namespace rubato::power
