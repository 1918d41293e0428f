#include "dist/dry_run/dry_run.hpp"

#include <numeric>

#include "dist/driver/candidates.hpp"
#include "dist/driver/slab_driver.hpp"
#include "dist/dry_run/recording_backend.hpp"

namespace rubato::dist {

namespace {

Grid grid_seen_from(const Scenario& scenario, int rank) {
  const GridShape shape = scenario.grid;
  std::vector<int> ranks(Index{shape.rows} * shape.cols);
  std::iota(ranks.begin(), ranks.end(), 0);
  return {shape,
          std::move(ranks),
          rank / shape.cols,
          rank % shape.cols,
          true,
          scenario.has_columns_within_nodes};
}

SweepSizes sizes_of(const Scenario& scenario, const View& a) {
  const local::Purpose purpose{.method = scenario.method,
                               .is_hybrid = scenario.host_panels,
                               .arithmetic = scenario.arithmetic};
  return sizes_for(scenario.sizes, a, purpose, scenario.tuning, scenario.slab_cycles > 0);
}

/// One simulated rank, with everything that its sweep needs except the workspace.
class DryRunRank {
 public:
  DryRunRank(const Scenario& scenario, int rank, ScheduleRecorder& recorder)
      : scenario_(scenario),
        grid_(grid_seen_from(scenario, rank)),
        device_(make_recording_device(scenario.on_gpu, recorder)),
        executor_(
            grid_,
            {device_.get(), &disk_, &pool_, memory(), scenario.tuning,
             scenario.on_gpu ? TransportKind::nccl : TransportKind::mpi, &tracker_, &bytes_sent_},
            make_recording_transport(recorder),
            make_recording_collectives(grid_, scenario.rows, recorder)) {}

  GridExecutor& executor() { return executor_; }
  Memory memory() const { return scenario_.on_gpu ? Memory::device : Memory::host; }

  Factors factors_in(Workspace& workspace) const {
    View a =
        shape_on(grid_, scenario_.type, scenario_.rows, scenario_.cols, scenario_.block, memory());
    const bool out_of_core = scenario_.slab_cycles > 0;
    a.local = out_of_core ? workspace.on_host(a.type(), a.local.rows, a.local.cols)
                          : workspace.on_device(a.type(), a.local.rows, a.local.cols);
    Factors factors{
        .method = scenario_.method,
        .working = {a, nullptr},
        .slabs = Candidate{.given = a, .working = a, .cycles = scenario_.slab_cycles}.slabs(),
        .state = SweepState(a.cols.size)};
    factors.plan.backend = scenario_.on_gpu ? Backend::cuda : Backend::cpu;
    factors.plan.out_of_core = out_of_core;
    factors.plan.panel =
        scenario_.on_gpu && !scenario_.host_panels ? PanelPlacement::device : PanelPlacement::host;
    factors.plan.pivoting = pivoting_on(scenario_.pivoting, a);
    factors.sizes = sizes_of(scenario_, a);
    factors.sizes.look_ahead = scenario_.look_ahead.value_or(factors.sizes.look_ahead);
    return factors;
  }

 private:
  const Scenario& scenario_;
  Grid grid_;
  local::Disk disk_{"", 0};
  local::cpu::ThreadPool pool_{1};
  local::MemoryTracker tracker_;
  Index bytes_sent_ = 0;
  std::unique_ptr<local::Device> device_;
  GridExecutor executor_;
};

struct NullRecorder : ScheduleRecorder {
  void on_kernel(int /*lane*/, const local::KernelCall& /*call*/) override {}
  void on_host_kernel(int /*lane*/, const local::KernelCall& /*call*/) override {}
  void on_transfer(int /*lane*/, Line /*line*/, const Transfer& /*transfer*/) override {}
};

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
  Factors factors = simulated.factors_in(workspace);
  const SlabDriver driver(simulated.executor(), workspace, factors, factors.view());
  return tracker.of(simulated.memory()).peak;
}

void dry_run(const Scenario& scenario, int rank, ScheduleRecorder& recorder) {
  DryRunRank simulated(scenario, rank, recorder);
  Workspace workspace = simulated.executor().workspace();
  Factors factors = simulated.factors_in(workspace);
  factors.resize_vectors();
  const std::array<Observer*, 1> observers{&recorder};
  SlabDriver(simulated.executor(), workspace, factors, factors.view()).run_on_grid(observers);
  if (const auto& failure = simulated.executor().scheduler().failure())
    std::rethrow_exception(failure);
}

}  // namespace rubato::dist
