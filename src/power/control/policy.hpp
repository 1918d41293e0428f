// The coordinator's settings, converted from percentages to fractions.
#pragma once

#include "power/model/power_curve.hpp"

namespace rubato::power {

/// No clock goes below this fraction of full speed. A chip's voltage falls no further there, so
/// there is nothing more to gain.
inline constexpr double lowest_speed = 0.25;

struct Policy {
  Policy() : Policy(Options{}) {}
  explicit Policy(const Options& options)
      : max_slowdown(options.max_slowdown.value_or(1) / 100),
        threshold(options.power_threshold.value_or(0.5) / 100),
        margin(options.power_margin.value_or(0) / 100),
        coverage(options.power_coverage.value_or(100) / 100),
        curve(options.power_curve.value_or(assumed_curve(least_exponent))),
        steepest_curve(options.power_curve.value_or(assumed_curve(most_exponent))) {}

  double max_slowdown;
  double threshold;  ///< The smallest drop that is worth a switch, as a fraction of full speed.
  double margin;     ///< A clock allows for this fraction more work than is predicted.
  double coverage;   ///< Clocks may be lowered in this fraction of the steps, from the first.
  /// Plans use `curve`. If none is given, it is the assumed one on which lower clocks save the
  /// least, and `steepest_curve` the one on which they save the most.
  PowerCurve curve, steepest_curve;
};

}  // namespace rubato::power
