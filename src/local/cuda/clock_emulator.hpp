// Makes a GPU's kernels take as long as a lower clock would, and changes no clock.
//
// After each operation, a kernel that does nothing holds every multiprocessor for the time that is
// owed. Time in which several queues were at work is owed once.
#pragma once

#include <cuda_runtime.h>

#include <atomic>
#include <optional>

#include "local/cuda/allocator.hpp"

namespace rubato::local::cuda {

class ClockEmulator {
 public:
  explicit ClockEmulator(Allocator& pinned) : pinned_(&pinned) {}
  ClockEmulator(const ClockEmulator&) = delete;
  ClockEmulator& operator=(const ClockEmulator&) = delete;
  ~ClockEmulator();

  /// Like a real clock, a share holds for the operations that are already in the queues too, if
  /// the emulator was on when they were submitted.
  void set(std::optional<double> share);
  bool is_on() const { return is_on_; }

  /// A queue's own place in the books.
  int add_queue() { return queues_++ % most_queues; }

  static void before_work(cudaStream_t stream, int queue);
  void after_work(cudaStream_t stream, int queue, int multiprocessors) const;

  static constexpr int most_queues = 256;

 private:
  Allocator* pinned_;
  double* share_ = nullptr;  ///< In pinned memory, where the GPU reads it.
  std::atomic<bool> is_on_ = false;
  int queues_ = 0;
};

}  // namespace rubato::local::cuda
