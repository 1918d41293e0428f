#include "bench/report.hpp"

#include <fmt/core.h>

#include <iostream>
#include <utility>

#include "common/json_output.hpp"
#include "common/program.hpp"
#include "common/scalar_type.hpp"

namespace rubato::bench {

namespace {

using app::Json;

constexpr std::string_view row_format =
    "{:<8} {:>7} {:>7}  {:<9} {:>5} {:>5} {:>10} {:>6} {:>9} {:>7} {:>8}  {}";

std::string resident_name(Memory memory) {
  if (memory == Memory::device) return "device";
  return memory == Memory::pinned ? "pinned" : "pageable";
}

// The grid and block that the contender worked in, if it has them.
std::optional<Candidate> distribution(const Result& result) {
  if (result.plan) return Candidate{result.plan->grid, result.plan->block};
  if (!result.search.empty()) return result.search.front();
  return std::nullopt;
}

Json as_json(const Spread& spread) {
  return {{"median", spread.median}, {"min", spread.min}, {"max", spread.max}};
}

Json as_json(const Sample& sample) { return sample.seconds; }

Json as_json(const Candidate& candidate) {
  return {{"grid", to_string(candidate.grid)},
          {"block", candidate.block},
          {"seconds", candidate.seconds}};
}

Json as_json(const StepTimes& step) {
  return {{"columns_done", step.columns_done},
          {"panel", step.panel.seconds()},
          {"update", step.update.seconds()},
          {"wait", step.wait}};
}

template <class Item>
Json as_json(const std::vector<Item>& items) {
  Json list;  // Stays null if nothing was measured.
  for (const Item& item : items) list.push_back(as_json(item));
  return list;
}

Json as_json(const Result& result, double gemm_gflops) {
  const auto dealt = distribution(result);
  const auto speedup = result.speedup();
  return {{"routine", result.problem.routine},
          {"m", result.problem.rows},
          {"n", result.problem.cols},
          {"library", result.library},
          {"grid", dealt ? Json(to_string(dealt->grid)) : Json()},
          {"block", dealt ? Json(dealt->block) : Json()},
          {"panel", result.plan ? Json(to_string(result.plan->panel)) : Json()},
          {"transport", result.plan ? Json(to_string(result.plan->transport)) : Json()},
          {"seconds", as_json(result.seconds())},
          {"samples", as_json(result.samples)},
          {"gflops", result.gflops()},
          {"share_of_gemm", result.gflops() / gemm_gflops},
          {"speedup", speedup ? as_json(*speedup) : Json()},
          {"residual", result.residual()},
          {"residual_limit", result.problem.residual_limit},
          {"passed", result.passed()},
          {"search", as_json(result.search)},
          {"steps", as_json(result.steps)}};
}

void require_passed(const Result& result) {
  if (result.passed()) return;
  const Problem& problem = result.problem;
  throw NumericalError(fmt::format(
      "{}'s {} of {} x {} left a residual of {:.1e}; the limit is {:.1e}", result.library,
      problem.routine, problem.rows, problem.cols, result.residual(), problem.residual_limit));
}

}  // namespace

Report::Report(const Request& request, const Context& context, Memory resident, Result gemm)
    : request_(request),
      backend_(context.backend()),
      ranks_(context.ranks()),
      resident_(resident),
      gemm_(std::move(gemm)) {
  print(fmt::format("{}, ranks {}, threads {}, type {}, resident {}, repeats {}",
                    ranks_.front().device, ranks_.size(), ranks_.front().threads,
                    app::type_letter(request.type), resident_name(resident), request.repeats));
  print(fmt::format("GEMM of order {}: {:.1f} GFLOP/s\n", gemm_.problem.cols, gemm_.gflops()));
  print(fmt::format(row_format, "routine", "m", "n", "library", "grid", "block", "seconds",
                    "spread", "GFLOP/s", "of GEMM", "residual", "speed-up"));
}

void Report::add(const std::vector<Result>& results) {
  for (const Result& result : results) print_row(result);
  for (const Result& result : results) {
    if (result.search.size() > 1) print_search(result);
    if (!result.steps.empty()) print_steps(result);
    results_.push_back(result);
  }
}

void Report::finish() const {
  Json results = Json::array();
  for (const Result& result : results_) results.push_back(as_json(result, gemm_.gflops()));
  app::write_json(request_.json, {{"schema", 1},
                                  {"version", build_info().version},
                                  {"type", app::type_letter(request_.type)},
                                  {"uplo", request_.uplo == Uplo::lower ? "lower" : "upper"},
                                  {"backend", to_string(backend_)},
                                  {"device", ranks_.front().device},
                                  {"ranks", ranks_.size()},
                                  {"threads", ranks_.front().threads},
                                  {"resident", resident_name(resident_)},
                                  {"gemm", {{"n", gemm_.problem.cols}, {"gflops", gemm_.gflops()}}},
                                  {"results", results}});
  require_passed(gemm_);
  for (const Result& result : results_) require_passed(result);
}

void Report::print(const std::string& line) const {
  if (app::is_root()) (request_.json == "-" ? std::cerr : std::cout) << line << std::endl;
}

void Report::print_row(const Result& result) const {
  const auto percent = [](double share) { return fmt::format("{:.0f}%", 100 * share); };
  const auto dealt = distribution(result);
  const Spread seconds = result.seconds();
  std::string verdict;
  if (!result.passed()) {
    verdict = "WRONG";
  } else if (const auto speedup = result.speedup()) {
    verdict = fmt::format("{:.3f} ({:.2f} to {:.2f})", speedup->median, speedup->min, speedup->max);
  }
  print(fmt::format(
      row_format, result.problem.routine, result.problem.rows, result.problem.cols, result.library,
      dealt ? to_string(dealt->grid) : "-", dealt ? std::to_string(dealt->block) : "-",
      fmt::format("{:.6f}", seconds.median), percent((seconds.max - seconds.min) / seconds.median),
      fmt::format("{:.1f}", result.gflops()), percent(result.gflops() / gemm_.gflops()),
      fmt::format("{:.1e}", result.residual()), verdict));
}

void Report::print_search(const Result& result) const {
  const Candidate& best = result.search.front();
  print(fmt::format("  {} was fastest on {} in blocks of {}, out of {} candidates", result.library,
                    to_string(best.grid), best.block, result.search.size()));
}

void Report::print_steps(const Result& result) const {
  constexpr std::string_view step_format = "  {:>5} {:>8} {:>10.3f} {:>10.3f} {:>10.3f}";
  print(fmt::format("\n  {} in blocks of {}, as rank 0 saw it", result.problem.routine,
                    result.plan->block));
  print("   step  columns   panel ms  update ms    wait ms");
  double panel = 0;
  double update = 0;
  double wait = 0;
  for (const StepTimes& step : result.steps) {
    print(fmt::format(step_format, step.step, step.columns_done, 1e3 * step.panel.seconds(),
                      1e3 * step.update.seconds(), 1e3 * step.wait));
    panel += step.panel.seconds();
    update += step.update.seconds();
    wait += step.wait;
  }
  print(fmt::format(step_format, "sum", "", 1e3 * panel, 1e3 * update, 1e3 * wait) + '\n');
}

}  // namespace rubato::bench
