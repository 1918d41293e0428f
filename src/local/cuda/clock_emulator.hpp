// Makes a GPU's kernels take as long as a lower clock would, and changes no clock.
//
// After each operation, a kernel that does nothing holds every multiprocessor for the time that is
// owed. Time in which several queues were at work is owed once.
#pragma once

#include <cuda_runtime.h>

#include <atomic>

namespace rubato::local::cuda {

class ClockEmulator {
 public:
  /// Any thread may set it. It holds for the operations submitted from then on.
  std::atomic<double> share = 1;

  /// A queue's own place in the books.
  int add_queue() { return queues_++ % most_queues; }

  static void before_work(cudaStream_t stream, int queue);
  static void after_work(cudaStream_t stream, int queue, double share, int multiprocessors);

  static constexpr int most_queues = 256;

 private:
  int queues_ = 0;
};

}  // namespace rubato::local::cuda
