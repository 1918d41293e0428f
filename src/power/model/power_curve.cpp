#include "power/model/power_curve.hpp"

#include <algorithm>
#include <cmath>

namespace rubato::power {

namespace {

/// Returns the states above and below a speed, or the last two if it is below all of them.
std::pair<PowerState, PowerState> states_around(const PowerCurve& curve, double speed) {
  const auto lower = std::find_if(curve.states.begin() + 1, curve.states.end() - 1,
                                  [&](const PowerState& state) { return state.speed <= speed; });
  return {*std::prev(lower), *lower};
}

/// Evaluates the power law through (x0, y0) and (x1, y1) at x.
double power_law(double x0, double y0, double x1, double y1, double x) {
  return y0 * std::pow(x / x0, std::log(y0 / y1) / std::log(x0 / x1));
}

}  // namespace

double busy_watts(const PowerCurve& curve, double speed) {
  if (curve.states.size() == 1) return curve.states.front().watts;
  speed *= curve.states.front().speed;
  const auto [upper, lower] = states_around(curve, speed);
  const double idle = curve.idle_watts;
  return idle + power_law(upper.speed, upper.watts - idle, lower.speed, lower.watts - idle, speed);
}

double clock_for(const PowerCurve& curve, double speed) {
  const PowerState& top = curve.states.front();
  const auto [upper, lower] = states_around(curve, speed * top.speed);
  if (!top.megahertz || !upper.megahertz || !lower.megahertz) return speed;
  return power_law(upper.speed, *upper.megahertz, lower.speed, *lower.megahertz,
                   speed * top.speed) /
         *top.megahertz;
}

PowerCurve with_exponent(const PowerCurve& curve, double exponent) {
  const PowerState top{curve.states.front().speed, curve.states.front().watts};
  const double idle = curve.idle_watts;
  const PowerState half{top.speed / 2, idle + (top.watts - idle) / std::exp2(exponent)};
  return {idle, {top, half}, curve.switch_seconds};
}

}  // namespace rubato::power
