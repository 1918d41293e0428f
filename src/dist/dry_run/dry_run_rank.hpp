// One rank of a dry run, with everything that an algorithm needs except the workspace.
#pragma once

#include <numeric>

#include "dist/comm/grid_executor.hpp"
#include "dist/dry_run/recording_backend.hpp"

namespace rubato::dist {

inline Grid grid_seen_from(const Scenario& scenario, int rank) {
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

class DryRunRank {
 public:
  DryRunRank(const Scenario& scenario, int rank, ScheduleRecorder& recorder)
      : memory_(scenario.on_gpu ? Memory::device : Memory::host),
        grid_(grid_seen_from(scenario, rank)),
        device_(make_recording_device(scenario.on_gpu, recorder)),
        executor_(
            grid_,
            {device_.get(), &disk_, &pool_, memory_, scenario.tuning,
             scenario.on_gpu ? TransportKind::nccl : TransportKind::mpi, &tracker_, &bytes_sent_},
            make_recording_transport(recorder),
            make_recording_collectives(grid_, scenario.rows, recorder)) {}

  GridExecutor& executor() { return executor_; }
  Memory memory() const { return memory_; }

 private:
  Memory memory_;
  Grid grid_;
  local::Disk disk_{"", 0};
  local::cpu::ThreadPool pool_{1};
  local::MemoryTracker tracker_;
  Index bytes_sent_ = 0;
  std::unique_ptr<local::Device> device_;
  GridExecutor executor_;
};

/// It is for a run that only counts memory.
struct NullRecorder : ScheduleRecorder {
  void on_kernel(int /*lane*/, const local::KernelCall& /*call*/) override {}
  void on_host_kernel(int /*lane*/, const local::KernelCall& /*call*/) override {}
  void on_transfer(int /*lane*/, Line /*line*/, const Transfer& /*transfer*/) override {}
};

}  // namespace rubato::dist
