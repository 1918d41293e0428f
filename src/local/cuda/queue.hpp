// The CUDA back end's events and queues. A queue is a stream with its cuBLAS and cuSOLVER handles.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "local/cuda/clock_emulator.hpp"
#include "local/cuda/conditional.hpp"
#include "local/cuda/flags.hpp"
#include "local/cuda/kernels.hpp"
#include "local/cuda/large_gemm.hpp"
#include "local/cuda/pivot_relay.hpp"
#include "local/cuda/residue_layout.hpp"
#include "local/cuda/status.hpp"
#include "local/runtime/device.hpp"

namespace rubato::local::cuda {

class CudaEvent : public DeviceEvent {
 public:
  explicit CudaEvent(CUcontext context);

  bool reached() override;
  double seconds_since(const DeviceEvent& earlier) const override;
  cudaEvent_t event() const { return event_.get(); }

 private:
  CUcontext context_;
  Owned<cudaEvent_t, cudaEventDestroy> event_;
};

class CudaQueue : public Queue {
 public:
  CudaQueue(CUcontext context, Priority priority, const ClockEmulator& emulator);
  ~CudaQueue() override;

  void submit(const Operation& operation) override;
  void record(DeviceEvent& device_event) override;
  void wait_for(DeviceEvent& device_event) override;
  void quiesce() noexcept override;
  void imitate_transfer(double seconds) override;
  void cancel() noexcept override {
    if (relay_) relay_->cancel();
  }

  Index scratch_bytes(const Operation& operation);
  cudaStream_t stream() const { return stream_.get(); }
  /// Returns the stream for work that the clock emulator must not slow down, such as messages.
  /// Stretching one rank's wait for the others would lengthen their next wait, and so on.
  cudaStream_t unstretched_stream() {
    stretched_.reset();
    return stream();
  }

 private:
  struct Scratch {
    std::size_t device = 0;
    std::size_t host = 0;
  };

  void run(const Copy& op);
  void run(const Gemm& op);
  void run(const SplitGemm& op);
  void run(const SplitResidues& op) { launch(stream(), op, int8_kernel_); }
  void run(const ResidueGemm& op);
  void run(const Herk& op);
  void run(const Hemm& op);
  void run(const Trsm& op);
  static void run(const Trmm& /*op*/) { throw std::logic_error("only hosts run Trmm"); }
  void run(const Getrf& op);
  void run(const Geqrf& op);
  void run(const Reconstruct& op);
  void run(const OrderColumns& op) { launch(stream(), op, multiprocessors_); }
  void run(const ChaseBulges& op) { launch(stream(), op, multiprocessors_); }
  void run(const ApplyDiamonds& op) { launch(stream(), op, multiprocessors_); }
  void run(const Hetrd& op) { launch(stream(), op, multiprocessors_); }
  void deep_gemm(const Gemm& op);
  void multiply_planes_by_cublas(const ResidueGemm& op, Int8Product product);
  void run_cublas_if(const double* flag, double value, const std::function<void()>& calls);
  void pivoted_lu(const Getrf& op, const LuLeaves& leaves, Range columns);
  void unpivoted_lu(const Block& a, const Block& signs);

  cusolverDnHandle_t solver();
  static Scratch scratch_for(const Potrf& op) {
    return {static_cast<std::size_t>(scratch_bytes_for(op))};
  }
  static Scratch scratch_for(const Getrf& op);
  Scratch scratch_for(const Geqrf& op);
  static Scratch scratch_for(const Hetrd& op) {
    return {static_cast<std::size_t>(4 * op.a.rows * size_of(op.a.type))};
  }
  static Scratch scratch_for(const ApplyDiamonds& op) {
    return {static_cast<std::size_t>(scratch_bytes_for(op))};
  }
  static Scratch scratch_for(const OrderColumns& op) { return {2 * sizeof(double) * op.a.cols}; }

  CUcontext context_;
  Priority priority_;
  const ClockEmulator* emulator_;
  int multiprocessors_ = 0;
  Int8Kernel int8_kernel_ = Int8Kernel::cublas;
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
  Owned<cublasHandle_t, cublasDestroy> blas_;
  Owned<cusolverDnHandle_t, cusolverDnDestroy> solver_;
  std::optional<LargeGemm> large_gemm_;
  Conditional conditional_;
  std::optional<PivotRelay> relay_;
  Owned<void*, cudaFree> substitution_scratch_;
  std::vector<std::byte> host_scratch_;
  /// One scope covers all operations since the last event, because their separate end times cannot
  /// be observed.
  std::optional<ClockEmulator::Scope> stretched_;
};

}  // namespace rubato::local::cuda
