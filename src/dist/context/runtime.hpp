// Runtime holds the state behind a Context: its communicators, devices, grids and executors.
#pragma once

#include <list>
#include <map>
#include <optional>

#include "dist/comm/grid_executor.hpp"
#include "dist/context/resources.hpp"
#include "local/cpu/machine.hpp"
#include "rubato/plan.hpp"

namespace rubato::dist {

using local::Purpose;

class Runtime {
 public:
  /// It is collective. Options that are not set are read from the environment. With a
  /// `problem`, the grid is chosen for it.
  Runtime(Communicator comm, const Options& options, const Hardware& hardware,
          const Problem* problem = nullptr);

  const Communicator& comm() const { return comm_; }
  /// Returns the communicator of the ranks that share memory with this one.
  const Communicator& node() const { return node_; }
  const Options& options() const { return options_; }
  const Hardware& hardware() const { return hardware_; }
  const Resources& resources() const { return resources_; }
  local::MemoryTracker& tracker() { return tracker_; }
  local::Disk& disk() { return disk_; }
  local::cpu::ThreadPool& pool() { return pool_; }
  Index& bytes_sent() { return bytes_sent_; }
  bool has_gpu() const { return resources_.platform != nullptr; }
  Memory backend_memory() const { return has_gpu() ? Memory::device : Memory::host; }
  const local::Tuning& tuning() const { return tuning_; }
  /// Returns the call's choice, or else the context's. Throws if the back end cannot obey it.
  Arithmetic arithmetic(std::optional<Arithmetic> asked = {}) const;

  /// Returns the grid on which the caller's matrices are distributed.
  const Grid& grid() const { return grids_.front(); }

  /// Returns the grid that computes on an m x n host matrix. If ranks share GPUs, it has one rank
  /// for each GPU by default.
  const Grid& working_grid(Index m, Index n);

  /// Returns a grid of the first working rank alone.
  const Grid& first_working_rank();

  /// Returns the block size for an m x n matrix on a grid.
  Index block_for(GridShape grid, Index m, Index n, std::optional<Purpose> purpose = {}) const;

  /// Returns true if the transport is available. The first call that asks for NCCL is collective.
  bool offers(TransportKind transport);

  /// Returns the executor that computes on a grid's device or host memory. It is collective, as are
  /// the three functions that follow.
  GridExecutor& executor(const Grid& grid, bool on_device);
  GridExecutor& executor_for(const View& view) {
    return executor(*view.grid, view.local.on_device());
  }

  /// Returns the back end's executor on the view's grid, whichever memory the view is in.
  GridExecutor& backend_executor(const View& view) { return executor(*view.grid, has_gpu()); }
  /// Returns an executor of this rank alone, for work on local data that needs no communication.
  GridExecutor& solo(bool on_device) { return executor(solo_grid_, on_device); }

  /// Each executor takes GPU memory when it is made, for its queues and for NCCL's connections.
  Index executors_made() const { return executors_made_; }

  /// Allocates this rank's local part of a new matrix. It is collective, and throws OutOfMemory on
  /// all ranks or on none.
  std::shared_ptr<local::Buffer> allocate(Type type, Index rows, Index cols, Memory memory,
                                          local::Extent extent = local::Extent::whole);

  /// Returns three host buffers of `tuning().message_bytes` for redistribution. The first call
  /// allocates them, and the context keeps them. It is collective.
  std::span<const local::Buffer> bounce_buffers();

  /// Starts the GPU on every rank, including ranks that share one, because each holds a part of the
  /// caller's device matrices. It is collective.
  local::Device& start_all_gpus();
  /// Returns this rank's GPU, and starts it if necessary. Throws on this rank only.
  local::Device& gpu();

  /// Sets the caller's stream that `wait_for_caller` waits for. An empty value means all streams.
  void set_caller_stream(std::optional<void*> stream) { caller_stream_ = stream; }

  /// Blocks until the caller's pending work on this rank's GPU is complete.
  void wait_for_caller() {
    if (gpu_) gpu_->wait_for_caller(caller_stream_);
  }

  /// Returns the size of the context's permanent host buffers that are not allocated yet. Plans
  /// must count it.
  Index pending_host_bytes(bool for_scratch) const;
  /// Warns once if the scratch folder is in RAM, where files save no memory. It is collective.
  void check_scratch();
  /// Logs a warning unless it has been logged before. All ranks must call it with the same text.
  void warn_once(const std::string& warning);

 private:
  friend class Call;

  void check_options();
  const Grid& add_grid(GridShape shape, std::vector<int> ranks);
  void add_grid_for(const Problem& problem);
  bool has_own_gpus(const Grid& grid) const;
  TransportKind transport_for(const Grid& grid);
  std::unique_ptr<GridExecutor> make_executor(const Grid& grid, bool on_device);
  /// Times the links of the first executor that has some between GPUs.
  void warn_of_slow_links(GridExecutor& executor);

  Communicator comm_;
  Communicator node_;
  std::vector<int> nodes_;  ///< Each rank's node, named by the lowest rank there.
  Options options_;
  Hardware hardware_;
  Resources resources_;
  local::Tuning tuning_{};
  std::optional<bool> has_nccl_;
  bool all_gpus_started_ = false;
  std::optional<void*> caller_stream_;
  Index bytes_sent_ = 0;
  bool scratch_checked_ = false;
  local::MemoryTracker tracker_;
  local::Disk disk_;
  local::cpu::ThreadPool pool_;
  std::unique_ptr<local::Device> cpu_;
  std::unique_ptr<local::Device> gpu_;
  std::shared_ptr<void> current_device_;
  std::vector<local::Buffer> bounce_buffers_;
  std::list<Grid> grids_;
  Grid solo_grid_;

  struct ExecutorEntry {
    const Grid* grid;
    bool on_device;
    std::unique_ptr<GridExecutor> executor;
  };
  std::vector<ExecutorEntry> executors_;
  Index executors_made_ = 0;
  bool links_timed_ = false;
};

/// A Call spans one call of the public interface. It checks that all ranks are making the same
/// call, and restores the BLAS thread count and the current device at the end.
class Call {
 public:
  Call(Runtime& runtime, const std::string& description);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

 private:
  Runtime* runtime_;
  local::cpu::BlasThreads threads_;
};

}  // namespace rubato::dist
