// Enqueues library calls that run only if a flag on the device has some value when their turn
// comes.
#pragma once

#include <functional>
#include <vector>

#include "local/cuda/status.hpp"

namespace rubato::local::cuda {

/// cuBLAS cannot be told to skip a call, so the calls are captured into the body of a CUDA graph's
/// conditional node. A launch costs the host about 70 us, and the GPU 7 us if they are skipped.
class Conditional {
 public:
  /// Conditional nodes need CUDA 12.4, both in the build and in the driver.
  static bool is_supported();

  /// `enqueue` must only launch kernels on the stream, and allocate nothing.
  void launch_if(cudaStream_t stream, const double* flag, double value,
                 const std::function<void()>& enqueue);

 private:
  /// Destroying an executable graph waits for the GPU, so each is kept and updated. There is one
  /// for each sequence of nodes that the calls have had.
  std::vector<Owned<cudaGraphExec_t, cudaGraphExecDestroy>> executables_;
};

}  // namespace rubato::local::cuda
