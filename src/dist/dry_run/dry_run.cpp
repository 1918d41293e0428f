#include "dist/dry_run/dry_run.hpp"

#include "dist/driver/candidates.hpp"
#include "dist/driver/slab_driver.hpp"
#include "dist/dry_run/dry_run_rank.hpp"

namespace rubato::dist {

namespace {

SweepSizes sizes_of(const Scenario& scenario, const View& a) {
  const local::Purpose purpose{.method = scenario.method,
                               .is_hybrid = scenario.host_panels,
                               .arithmetic = scenario.arithmetic};
  return sizes_for(scenario.sizes, a, purpose, scenario.tuning, scenario.slab_cycles > 0);
}

Factors factors_in(const Scenario& scenario, DryRunRank& rank, Workspace& workspace) {
  View a = shape_on(rank.executor().grid(), scenario.type, scenario.rows, scenario.cols,
                    scenario.block, rank.memory());
  const bool out_of_core = scenario.slab_cycles > 0;
  a.local = out_of_core ? workspace.on_host(a.type(), a.local.rows, a.local.cols)
                        : workspace.on_device(a.type(), a.local.rows, a.local.cols);
  Factors factors{
      .method = scenario.method,
      .working = {a, nullptr},
      .slabs = Candidate{.given = a, .working = a, .cycles = scenario.slab_cycles}.slabs(),
      .state = SweepState(a.cols.size)};
  factors.plan.backend = scenario.on_gpu ? Backend::cuda : Backend::cpu;
  factors.plan.out_of_core = out_of_core;
  factors.plan.panel =
      scenario.on_gpu && !scenario.host_panels ? PanelPlacement::device : PanelPlacement::host;
  factors.plan.pivoting = pivoting_on(scenario.pivoting, a);
  factors.sizes = sizes_of(scenario, a);
  factors.sizes.look_ahead = scenario.look_ahead.value_or(factors.sizes.look_ahead);
  return factors;
}

}  // namespace

Index assumed_pivot(Index row, Index rows) {
  // Multiples of the golden ratio fill the unit interval more evenly than any others.
  const std::uint64_t phase = static_cast<std::uint64_t>(row + 1) * 0x9E3779B97F4A7C15U;
  const double fraction = static_cast<double>(static_cast<Index>(phase >> 24U)) * 0x1p-40;
  return 1 + row + static_cast<Index>(fraction * static_cast<double>(rows - row));
}

bool is_column_by_column(const Scenario& scenario) {
  const Grid grid = grid_seen_from(scenario, 0);
  const View a =
      shape_on(grid, scenario.type, scenario.rows, scenario.cols, scenario.block, Memory::host);
  return scenario.method == Method::lu && scenario.pivoting == Pivoting::partial &&
         a.rows.ranks > 1 && a.rows.size > sizes_of(scenario, a).gathered_rows;
}

Index dry_run_memory(const Scenario& scenario, int rank) {
  NullRecorder recorder;
  DryRunRank simulated(scenario, rank, recorder);
  local::MemoryTracker tracker;
  Workspace workspace = simulated.executor().workspace();
  workspace.only_count(tracker);
  Factors factors = factors_in(scenario, simulated, workspace);
  const SlabDriver driver(simulated.executor(), workspace, factors, factors.view());
  return tracker.of(simulated.memory()).peak;
}

void dry_run(const Scenario& scenario, int rank, ScheduleRecorder& recorder) {
  DryRunRank simulated(scenario, rank, recorder);
  Workspace workspace = simulated.executor().workspace();
  Factors factors = factors_in(scenario, simulated, workspace);
  factors.resize_vectors();
  const std::array<Observer*, 1> observers{&recorder};
  SlabDriver(simulated.executor(), workspace, factors, factors.view()).run_on_grid(observers);
  if (const auto& failure = simulated.executor().scheduler().failure())
    std::rethrow_exception(failure);
}

}  // namespace rubato::dist
