// GridExecutor runs work on a process grid. It gives each rank of the grid a scheduler with its
// lanes, and a transport for communication along process rows and columns.
#pragma once

#include <memory>

#include "dist/comm/host_collectives.hpp"
#include "dist/comm/link_timing.hpp"
#include "local/runtime/workspace.hpp"
#include "rubato/options.hpp"

namespace rubato::dist {

using local::Event;
using local::Workspace;

struct ExecutorConfig {
  local::Device* device;
  local::Disk* disk;
  local::cpu::ThreadPool* pool;
  Memory memory;  ///< The executor computes on blocks in this kind of memory.
  local::Tuning tuning;
  TransportKind transport;
  local::MemoryTracker* tracker;
  Index* bytes_sent;
  bool shares_gpus = false;  ///< Some ranks of the grid may compute on the same GPU.
};

/// Every rank of the context has the object, but only members of the grid may use its lanes.
class GridExecutor {
 public:
  /// It is collective over `all_ranks`.
  GridExecutor(const Communicator& all_ranks, const Grid& grid, const ExecutorConfig& config);
  /// Makes an executor for a dry run. It has no communicator, and so cannot `synchronize`.
  GridExecutor(const Grid& grid, const ExecutorConfig& config, std::unique_ptr<Transport> transport,
               std::unique_ptr<HostCollectives> host_collectives);

  const Grid& grid() const { return *grid_; }
  bool is_member() const { return grid_->is_member(); }
  const Communicator& all_ranks() const { return *all_ranks_; }
  /// Returns the communicator of the grid, whose ranks are the positions in it.
  const Communicator& members() const { return members_; }
  const local::Tuning& tuning() const { return config_.tuning; }
  bool shares_gpus() const { return config_.shares_gpus; }
  TransportKind transport() const { return config_.transport; }

  /// Returns true if the executor can compute on the block in place.
  bool can_access(const Block& block) const {
    return config_.memory == Memory::device ? block.on_device() : block.on_host();
  }
  Workspace workspace() {
    return {*config_.device, *config_.pool, *config_.tracker, scheduler_.get(), config_.memory};
  }
  Scheduler& scheduler() { return *scheduler_; }
  HostCollectives& host_collectives() { return *host_collectives_; }

  /// The panel lane runs the critical path.
  Lane& panel_lane() { return scheduler_->lane(0); }
  /// The exchange lane sends the messages that an update needs, ahead of its arithmetic.
  Lane& exchange_lane() { return scheduler_->lane(1); }
  /// The near lane updates the columns next to the panel, and the far lane updates the rest.
  Lane& near_lane() { return scheduler_->lane(2); }
  Lane& far_lane() { return scheduler_->lane(3); }

  // These enqueue a transfer. Roots and peers are positions along the line, and blocks
  // must be contiguous.
  void broadcast(Lane& lane, Line line, const Block& data, int root);
  void sum(Lane& lane, Line line, const Block& data);
  void exchange(Lane& lane, Line line, std::vector<Message> sends, std::vector<Message> receives);

  // These take all ranks of the grid, first down the columns and then along the rows. `root` is a
  // position in the grid.
  void broadcast_over_grid(Lane& lane, const Block& data, int root);
  void sum_over_grid(Lane& lane, const Block& data);

  /// Broadcasts the root's m x n `source` into `buffer`, and returns the result. If the line has
  /// only one rank, it returns `source` itself and needs no buffer.
  Block broadcast_into(Lane& lane, Line line, int root, const Block& source, Index m, Index n,
                       const Block& buffer);

  /// Times a message of `bytes` from each rank to the next in its row and in its column, and
  /// returns all the rates on every rank. It is collective over `all_ranks`.
  std::vector<LinkRate> time_links(Index bytes);

  /// Drains the lanes, and throws on all ranks if any has failed. It is
  /// collective over `all_ranks`.
  void synchronize();

  /// Invalidates the executor if any rank has failed. It is for when an error elsewhere has
  /// prevented `synchronize`, and is collective over `all_ranks`.
  void invalidate_if_failed();

  /// An executor becomes invalid after a failure, and must then be replaced.
  bool is_invalid() const { return is_invalid_; }

 private:
  bool is_computing_everywhere() const;
  void invalidate();
  int size(Line line) const { return grid_->size(line); }
  int position(Line line) const { return grid_->position(line); }

  const Communicator* all_ranks_;
  const Grid* grid_;
  ExecutorConfig config_;
  Communicator members_;
  std::unique_ptr<Scheduler> scheduler_;
  std::unique_ptr<Transport> transport_;
  std::unique_ptr<HostCollectives> host_collectives_;
  bool is_invalid_ = false;
};

}  // namespace rubato::dist
