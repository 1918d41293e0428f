#include "progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "rubato/options.hpp"

namespace rubato::app {

namespace {

// Short runs stay silent, and a long one leaves about twenty lines in a job's log.
constexpr double least_seconds_apart = 5;
constexpr double lines_per_run = 20;

std::string duration(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  if (seconds < 100 * 60) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

void Progress::on_start(const SweepInfo& sweep) {
  sweep_ = sweep;
  next_report_ = least_seconds_apart;
}

void Progress::on_step(const StepTimes& times) {
  const double elapsed = std::max(times.panel.end, times.update.end);
  if (elapsed < next_report_ || times.step + 1 == sweep_.steps) return;

  // What is left is a factorization of the trailing matrix.
  const auto work_after = [this](Index columns) {
    return operation_count(sweep_.method, sweep_.rows - columns, sweep_.cols - columns, false);
  };
  const double done = 1 - work_after(times.columns_done) / work_after(0);
  const double expected = elapsed / done;
  out_ << fmt::format("{}: {:.0f}% done, about {} left\n", to_string(sweep_.method),
                      std::floor(100 * done), duration(expected - elapsed));
  next_report_ = elapsed + std::max(least_seconds_apart, expected / lines_per_run);
}

}  // namespace rubato::app
