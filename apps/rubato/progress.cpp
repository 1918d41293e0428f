#include "progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "rubato/options.hpp"

namespace rubato::app {

namespace {

// Short runs stay silent, and a long one leaves about twenty lines in a job's log.
constexpr double min_seconds_apart = 5;
constexpr double lines_per_run = 20;

std::string duration(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  if (seconds < 100 * 60) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

void Progress::on_start(const SweepInfo& sweep) {
  sweep_ = sweep;
  next_report_ = min_seconds_apart;
}

void Progress::on_progress(double fraction, double seconds) {
  if (seconds < next_report_ || fraction > 0.999) return;
  const double expected = seconds / fraction;
  out_ << fmt::format("{}: {:.0f}% done, about {} left\n",
                      label_.empty() ? to_string(sweep_.method) : label_,
                      std::floor(100 * fraction), duration(expected - seconds));
  next_report_ = seconds + std::max(min_seconds_apart, expected / lines_per_run);
}

}  // namespace rubato::app
