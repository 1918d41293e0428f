#include "bench/report/result_json.hpp"

namespace rubato::bench {

namespace {

using app::Json;

Json as_json(double value) { return value; }
Json as_json(Index value) { return value; }
Json as_json(GridShape grid) { return to_string(grid); }
Json as_json(const Sample& sample) { return sample.seconds; }

Json as_json(const Spread& spread) {
  return {{"median", spread.median}, {"min", spread.min}, {"max", spread.max}};
}

Json as_json(const Candidate& candidate) {
  return {{"grid", to_string(candidate.grid)},
          {"block", candidate.block},
          {"seconds", candidate.seconds}};
}

Json as_json(const WorkspaceUse& workspace) {
  return {{"bytes", workspace.bytes}, {"share_of_matrix", workspace.share_of_matrix}};
}

Json as_json(const StepTimes& step) {
  return {{"columns_done", step.columns_done},
          {"panel", step.panel.seconds()},
          {"update", step.update.seconds()},
          {"wait", step.wait}};
}

Json as_json(const decltype(Spectrum::seconds)& stages) {
  Json list;
  for (const auto& [name, seconds] : stages) list.push_back({{"name", name}, {"seconds", seconds}});
  return list;
}

template <class Item>
Json as_json(const std::optional<Item>& item) {
  return item ? as_json(*item) : Json();
}

template <class Item>
Json as_json(const std::vector<Item>& items) {
  Json list;  // Stays null if nothing was measured.
  for (const Item& item : items) list.push_back(as_json(item));
  return list;
}

Json overlap_of(const Result& result, const ProfiledRun& profiled) {
  return {{"call", profiled.seconds},
          {"steps_apart", as_json(profiled.steps_apart)},
          {"overlapped", profiled.overlapped_seconds()},
          {"ratio", profiled.overlap_ratio()},
          {"ratios", result.overlap_ratios()}};
}

}  // namespace

Json as_json(const Result& result, const std::optional<Result>& gemm) {
  const Problem& problem = result.problem;
  const std::optional<ProfiledRun> profiled = result.median_profiled();
  return {{"routine", problem.routine},
          {"case", problem.case_name.empty() ? Json() : Json(problem.case_name)},
          {"m", problem.rows},
          {"n", problem.cols},
          {"nrhs", as_json(problem.nrhs)},
          {"library", result.library},
          {"grid", as_json(result.grid())},
          {"block", as_json(result.block())},
          {"panel", result.plan ? Json(to_string(result.plan->panel)) : Json()},
          {"pivoting",
           result.plan && result.plan->pivoting ? Json(to_string(*result.plan->pivoting)) : Json()},
          {"transport", result.plan ? Json(to_string(result.plan->transport)) : Json()},
          {"slabs", result.plan ? Json(result.plan->slabs) : Json()},
          {"seconds", as_json(result.seconds())},
          {"samples", as_json(result.samples)},
          {"gflops", as_json(result.gflops())},
          {"joules", as_json(result.joules())},
          {"gigabytes_per_second", as_json(result.gigabytes_per_second())},
          {"share_of_gemm", gemm ? Json(result.gflops().value() / gemm->gflops().value()) : Json()},
          {"share_of_lu", as_json(result.share_of_lu())},
          {"speedup", as_json(result.speedup())},
          {"workspace", as_json(result.workspace)},
          {"emulated_share", as_json(result.emulated_share)},
          {"residual", as_json(result.residual())},
          {"orthogonality", as_json(result.orthogonality())},
          {"residual_limit", problem.residual_limit},
          {"passed", result.passed()},
          {"search", as_json(result.search)},
          {"route", result.routes.empty() ? Json() : Json(result.routes.front().name)},
          {"iterations", result.refinement ? Json(result.refinement->iterations) : Json()},
          {"fell_back", result.refinement ? Json(result.refinement->fell_back) : Json()},
          {"stages", as_json(result.stages)},
          {"steps", profiled ? as_json(profiled->steps) : Json()},
          {"overlap", profiled ? overlap_of(result, *profiled) : Json()}};
}

}  // namespace rubato::bench
