// The buffers of one call, allocated before its loop and freed only once the lanes have drained.
#pragma once

#include <vector>

#include "local/buffer.hpp"
#include "local/scheduler.hpp"

namespace rubato::local {

class Workspace {
 public:
  /// A rank that sits a call out has no scheduler. Its blocks have no memory, but they have the
  /// same shapes and claim the same `memory` as on the other ranks, so that all choose alike.
  Workspace(Device& device, Ledger& ledger, Scheduler* scheduler, Memory memory)
      : device_(&device), ledger_(&ledger), scheduler_(scheduler), memory_(memory) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  ~Workspace() {
    if (scheduler_ != nullptr) scheduler_->guard([&] { scheduler_->finish(); });
  }

  Device& device() const { return *device_; }

  /// Where the arithmetic is done. Throws OutOfMemory, on this rank.
  Block on_device(Type type, Index rows, Index cols = 1) {
    return allocate(type, rows, cols, memory_);
  }

  Block on_host(Type type, Index rows, Index cols = 1) {
    return allocate(type, rows, cols, device_->staging_memory());
  }

 private:
  Block allocate(Type type, Index rows, Index cols, Memory memory) {
    if (scheduler_ == nullptr) return shape_only(type, rows, cols, memory);
    return buffers_.emplace_back(*device_, *ledger_, type, rows, cols, memory).block();
  }

  Device* device_;
  Ledger* ledger_;
  Scheduler* scheduler_;
  Memory memory_;
  std::vector<Buffer> buffers_;
};

/// A list of indices that the host writes and a device reads.
class IndexList {
 public:
  IndexList(Workspace& workspace, Index capacity)
      : host_(workspace.on_host(Type::index, capacity)),
        device_(host_.memory == Memory::host ? host_ : workspace.on_device(Type::index, capacity)) {
  }

  /// Replaces the list, in the lane's order.
  void upload(Lane& lane, std::vector<Index> indices) const {
    const auto count = static_cast<Index>(indices.size());
    if (count == 0) return;
    const Access staged{host_.row_range(0, count), true};
    lane.run_on_host({&staged, 1}, [staged, indices = std::move(indices)] {
      std::copy(indices.begin(), indices.end(), staged.block.as<Index>());
      return true;
    });
    lane.copy(staged.block, range(0, count));
  }

  Block range(Index begin, Index end) const { return device_.row_range(begin, end); }

 private:
  Block host_;
  Block device_;
};

}  // namespace rubato::local
