#include "dist/eigen/eigen_dry_run.hpp"

#include "dist/dry_run/dry_run_rank.hpp"
#include "dist/eigen/eigen_stages.hpp"

namespace rubato::dist {

namespace {

/// Asking for a band keeps to two stages, whose kernels the machine files describe.
EigenSizes eigen_sizes_of(const Scenario& scenario) {
  return {scenario.tuning, scenario.type, scenario.rows, scenario.grid, scenario.tuning.eigen.band,
          scenario.block};
}

Plan eigen_plan_of(const Scenario& scenario, const DryRunRank& rank) {
  return {.grid = scenario.grid,
          .panel = scenario.on_gpu ? PanelPlacement::device : PanelPlacement::host,
          .memory = rank.memory()};
}

}  // namespace

Index eigen_dry_run_memory(const Scenario& scenario, int rank) {
  NullRecorder recorder;
  DryRunRank simulated(scenario, rank, recorder);
  const EigenSizes sizes = eigen_sizes_of(scenario);
  const local::MemoryTracker counted =
      count_memory(simulated.executor(), scenario.type, sizes, eigen_plan_of(scenario, simulated),
                   scenario.rows, scenario.block);
  const View a = sizes.layout_of_a(simulated.executor().grid(), scenario.type, simulated.memory());
  return (scenario.on_gpu ? counted.device : counted.host).peak + 2 * a.local.bytes();
}

void eigen_dry_run(const Scenario& scenario, int rank, ScheduleRecorder& recorder) {
  DryRunRank simulated(scenario, rank, recorder);
  GridExecutor& executor = simulated.executor();
  Workspace workspace = executor.workspace();
  EigenStages stages(executor, workspace, scenario.type, eigen_sizes_of(scenario),
                     eigen_plan_of(scenario, simulated), true);
  stages.choose_vectors(workspace, {0, scenario.rows});
  for (const auto& some : {value_stages, vector_stages}) {
    for (const EigenStage stage : some) {
      Workspace scratch = executor.workspace();
      const auto work = stages.prepare(stage, scratch, scenario.arithmetic);
      work([](double) {});
      // All ranks wait for each other after a stage.
      executor.scheduler().finish();
      executor.host_collectives().allreduce_max({});
    }
  }
  if (const auto& failure = executor.scheduler().failure()) std::rethrow_exception(failure);
}

}  // namespace rubato::dist
