#include "bench/report/tables.hpp"
#include "internal/settings.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rubato::bench {

namespace {

std::string text_of(const Spread& spread) {
  return fmt::format("{:.3f} ({:.2f} to {:.2f})", spread.median, spread.min, spread.max);
}

constexpr std::string_view routine_format =
    "{:<12} {:>7} {:>7}  {:<9} {:>5} {:>5} {:>10} {:>6} {:>9} {:>7} {:>8} {:>9} {:>8}  {}\n";
constexpr std::string_view variant_format =
    "{:<8} {:>7} {:>7} {:>5}  {:<7} {:>10} {:>6} {:>9} {:>8} {:>13}  {}\n";
constexpr std::string_view swap_format = "{:<28} {:>7} {:>5} {:>10}{}  {}\n";
constexpr std::string_view swap_rate_format = " {:>12}";
constexpr std::string_view step_format = "  {:>5} {:>8} {:>10.3f} {:>10.3f} {:>10.3f}\n";

template <class Value>
std::string cell(std::string_view format, const std::optional<Value>& value) {
  return value ? fmt::format(fmt::runtime(format), *value) : "-";
}

std::string seconds_cell(const Result& result) {
  return fmt::format("{:.6f}", result.seconds().median);
}

std::string spread_cell(const Result& result) {
  const Spread seconds = result.seconds();
  return fmt::format("{:.0f}%", 100 * (seconds.max - seconds.min) / seconds.median);
}

std::string outcome_cell(const Result& result) {
  if (!result.passed()) return "WRONG";
  if (const auto speedup = result.speedup()) {
    return text_of(*speedup);
  }
  if (const auto fraction = result.share_of_lu()) {
    return fmt::format("{:.1f}% of LU's {:.6f} s", 100 * *fraction, *result.lu_seconds);
  }
  return "";
}

std::string routine_row(const Result& result, const Result& gemm) {
  const Problem& problem = result.problem;
  const auto grid = result.grid();
  const auto& workspace = result.workspace;
  return fmt::format(
      routine_format, problem.routine, problem.rows, problem.cols, result.library,
      grid ? to_string(*grid) : "-", cell("{}", result.block()), seconds_cell(result),
      spread_cell(result), cell("{:.1f}", result.gflops()),
      fmt::format("{:.0f}%", 100 * result.gflops().value() / gemm.gflops().value()),
      result.emulated_share ? fmt::format("{:.0f}%", 100 * *result.emulated_share) : "-",
      workspace ? fmt::format("{:.1f}%", 100 * workspace->share_of_matrix) : "-",
      cell("{:.1e}", result.residual()), outcome_cell(result));
}

std::string search_note(const Result& result) {
  const Candidate& best = result.search.front();
  return fmt::format("  {} was fastest on {} in blocks of {}, out of {} candidates\n",
                     result.library, to_string(best.grid), best.block, result.search.size());
}

std::string route_note(const Result& result) {
  std::string text = fmt::format("  {}'s route: {}\n", result.library, result.routes.front().name);
  for (const auto& [name, sample] : result.routes) {
    if (result.routes.size() == 1) break;
    text += sample ? fmt::format("    {} took {:.3f} s, with a residual of {}\n", name,
                                 sample->seconds, cell("{:.1e}", sample->residual))
                   : fmt::format("    {} had no room\n", name);
  }
  return text;
}

std::string step_table(const Result& result, const ProfiledRun& profiled) {
  std::string text = fmt::format("\n  {} in blocks of {}, as rank 0 saw it\n",
                                 result.problem.routine, cell("{}", result.block()));
  text += "   step  columns   panel ms  update ms    wait ms\n";
  double panel = 0;
  double update = 0;
  double wait = 0;
  for (const StepTimes& step : profiled.steps) {
    text += fmt::format(step_format, step.step, step.columns_done, 1e3 * step.panel.seconds(),
                        1e3 * step.update.seconds(), 1e3 * step.wait);
    panel += step.panel.seconds();
    update += step.update.seconds();
    wait += step.wait;
  }
  text += fmt::format(step_format, "sum", "", 1e3 * panel, 1e3 * update, 1e3 * wait);
  return text + fmt::format(
                    "  timed apart, the longer of panel k + 1 and update k sums to {:.3f} ms; "
                    "the call took {:.3f} ms, {:.3f} times that\n"
                    "  over all the rounds, that multiple is {}\n\n",
                    1e3 * profiled.overlapped_seconds(), 1e3 * profiled.seconds,
                    profiled.overlap_ratio(), text_of(spread_of(result.overlap_ratios())));
}

std::string range_of(const std::vector<double>& values) {
  return values.empty() ? "-" : text_of(spread_of(values));
}

std::string power_note(const Result& result) {
  std::vector<double> clocks;
  std::vector<double> errors;
  for (const PowerReport& round : result.power) {
    double& lowest = clocks.emplace_back(1);
    for (const auto& rank : round.ranks) lowest = std::min(lowest, rank ? rank->backend.mean : 1);
    if (round.prediction_error) errors.push_back(*round.prediction_error);
  }
  return fmt::format("  {}: lowest mean clock {}, error of predictions {}\n", result.library,
                     range_of(clocks), range_of(errors));
}

std::string notes_on(const Result& result) {
  std::string text;
  if (const std::optional<double> joules = result.joules()) {
    text += fmt::format("  {} used {:.0f} J, or {:.3g} GFLOP/J\n", result.library, *joules,
                        result.problem.operations.value_or(0) / 1e9 / *joules);
  }
  const std::optional<Pivoting> pivoting = result.plan ? result.plan->pivoting : std::nullopt;
  if (pivoting && is_of_columns(*pivoting))
    text += fmt::format("  {}'s pivoting: {}\n", result.library, to_string(*pivoting));
  if (const auto& refinement = result.refinement) {
    text += fmt::format("  {}'s iterations: {}{}\n", result.library, refinement->iterations,
                        refinement->fell_back ? ", and then it fell back" : "");
  }
  if (const auto rate = result.gigabytes_per_second())
    text += fmt::format("  {} read the factors at {:.0f} GB/s\n", result.library, *rate);
  if (result.stages) {
    text += "  seconds of the last round:";
    for (const auto& [stage, seconds] : *result.stages)
      text += fmt::format(" {} {:.3f}", stage, seconds);
    text += '\n';
  }
  if (!result.routes.empty()) text += route_note(result);
  if (!result.power.empty()) text += power_note(result);
  if (result.search.size() > 1) text += search_note(result);
  if (const auto profiled = result.median_profiled()) text += step_table(result, *profiled);
  return text;
}

}  // namespace

std::string routine_heading() {
  return fmt::format(routine_format, "routine", "m", "n", "library", "grid", "block", "seconds",
                     "spread", "GFLOP/s", "of GEMM", "emulated", "workspace", "residual",
                     "speed-up");
}

std::string routine_rows(const std::vector<Result>& results, const Result& gemm) {
  std::string text;
  for (const Result& result : results) text += routine_row(result, gemm);
  for (const Result& result : results) text += notes_on(result);
  return text;
}

std::string variant_heading() {
  return fmt::format(variant_format, "kernel", "m", "n", "inner", "form", "seconds", "spread",
                     "GFLOP/s", "residual", "orthogonality", "speed-up");
}

std::string variant_rows(const std::vector<Result>& results) {
  std::string text;
  for (const Result& result : results) {
    const Problem& problem = result.problem;
    text += fmt::format(variant_format, problem.routine, problem.rows, problem.cols,
                        cell("{}", problem.block), result.library, seconds_cell(result),
                        spread_cell(result), cell("{:.1f}", result.gflops()),
                        cell("{:.1e}", result.residual()), cell("{:.1e}", result.orthogonality()),
                        outcome_cell(result));
  }
  return text;
}

std::string swap_heading(const std::vector<Result>& results) {
  std::string rates;
  for (const Result& result : results) {
    rates += fmt::format(swap_rate_format, result.library + " GB/s");
  }
  return fmt::format(swap_format, "case", "n", "block", "seconds", rates,
                     "speed-up over " + results.at(1).library);
}

std::string swap_row(const std::vector<Result>& results) {
  std::string rates;
  for (const Result& result : results) {
    rates += fmt::format(swap_rate_format, cell("{:.1f}", result.gigabytes_per_second()));
  }
  const Result& ours = results.front();
  return fmt::format(swap_format, ours.problem.case_name, ours.problem.cols,
                     cell("{}", ours.block()), seconds_cell(ours), rates,
                     std::ranges::all_of(results, &Result::passed) ? outcome_cell(ours) : "WRONG");
}

}  // namespace rubato::bench
