// The buffers of one call, allocated before its loop and freed only once the lanes have drained.
#pragma once

#include <vector>

#include "local/buffer.hpp"
#include "local/cpu/crew.hpp"
#include "local/scheduler.hpp"

namespace rubato::local {

class Workspace {
 public:
  /// A rank that sits a call out has no scheduler. Its blocks have no memory, but they have the
  /// same shapes and claim the same `memory` as on the other ranks, so that all choose alike.
  Workspace(Device& device, cpu::Crew& crew, Ledger& ledger, Scheduler* scheduler, Memory memory)
      : device_(&device), crew_(&crew), ledger_(&ledger), scheduler_(scheduler), memory_(memory) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  ~Workspace() {
    if (scheduler_ != nullptr) scheduler_->guard([&] { scheduler_->finish(); });
  }

  Device& device() const { return *device_; }
  cpu::Crew& crew() const { return *crew_; }

  /// Where the arithmetic is done. Throws OutOfMemory, on this rank.
  Block on_device(Type type, Index rows, Index cols = 1) {
    return allocate(type, rows, cols, memory_);
  }

  Block on_host(Type type, Index rows, Index cols = 1) {
    return allocate(type, rows, cols, device_->staging_memory());
  }

  /// Frees everything, none of which a lane may have been given.
  void clear() { buffers_.clear(); }

 private:
  Block allocate(Type type, Index rows, Index cols, Memory memory) {
    if (scheduler_ == nullptr) return shape_only(type, rows, cols, memory);
    return buffers_.emplace_back(*device_, *ledger_, type, rows, cols, memory).block();
  }

  Device* device_;
  cpu::Crew* crew_;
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
        device_(workspace.on_device(Type::index, capacity)) {}

  /// Waits until the host may write the next list, and returns its place.
  std::span<Index> rewrite(Scheduler& scheduler, Index count) {
    scheduler.wait(uploaded_, "the last list has been uploaded");
    count_ = count;
    return scheduler.on_host<Index>(host_.row_range(0, count));
  }

  /// Makes that the list, in the lane's order.
  void upload(Lane& lane) {
    lane.copy(host_.row_range(0, count_), range({0, count_}));
    uploaded_ = lane.record();
  }

  Block range(Range part) const { return device_.row_range(part); }

 private:
  Block host_;
  Block device_;
  Index count_ = 0;
  Event uploaded_;
};

/// A column of results that a device writes and the host reads.
class Findings {
 public:
  Findings(Workspace& workspace, Type type, Index capacity)
      : device_(workspace.on_device(type, capacity)), host_(workspace.on_host(type, capacity)) {}

  const Block& on_device() const { return device_; }

  void download(Lane& lane, Index count) {
    lane.copy(device_.row_range(0, count), host_.row_range(0, count));
    downloaded_ = lane.record();
  }

  /// Waits for the last download.
  Block await(Scheduler& scheduler) const {
    scheduler.wait(downloaded_, "the findings are on the host");
    scheduler.on_host<const std::byte>(host_);
    return host_;
  }

 private:
  Block device_;
  Block host_;
  Event downloaded_;
};

}  // namespace rubato::local
