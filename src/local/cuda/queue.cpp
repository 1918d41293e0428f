#include "local/cuda/queue.hpp"

#include "local/cuda/context_scope.hpp"
#include "local/cuda/nccl.hpp"
#include "support/narrow.hpp"

namespace rubato::local::cuda {

namespace {

/// The variable lets the tests and benchmarks run the other GPUs' product on Hopper.
Int8Kernel int8_kernel_for(int device) {
  int major = 0;
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device));
  const bool is_hopper = major == 9 && std::getenv("RUBATO_INT8_BY_CUBLAS") == nullptr;
  return is_hopper ? Int8Kernel::wgmma : Int8Kernel::cublas;
}

}  // namespace

CudaEvent::CudaEvent(CUcontext context) : context_(context) {
  const ContextScope scope(context_);
  event_ = create<decltype(event_)>([](cudaEvent_t* event) { return cudaEventCreate(event); });
}

bool CudaEvent::reached() {
  const ContextScope scope(context_);
  const cudaError_t status = cudaEventQuery(event());
  if (status == cudaErrorNotReady) return false;
  check(status);
  return true;
}

double CudaEvent::seconds_since(const DeviceEvent& earlier) const {
  const ContextScope scope(context_);
  float milliseconds = 0;
  check(
      cudaEventElapsedTime(&milliseconds, static_cast<const CudaEvent&>(earlier).event(), event()));
  return milliseconds / 1e3;
}

CudaQueue::CudaQueue(CUcontext context, Priority priority, const ClockEmulator& emulator)
    : context_(context), priority_(priority), emulator_(&emulator) {
  const ContextScope scope(context_);
  int device = 0;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, device));
  int8_kernel_ = int8_kernel_for(device);
  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  // In CUDA, a lower number means a higher priority.
  const int level = priority == Priority::low      ? lowest
                    : priority == Priority::middle ? (lowest + highest) / 2
                    : priority == Priority::raised ? std::min(highest + 1, lowest)
                                                   : highest;
  stream_ = create<decltype(stream_)>([&](cudaStream_t* stream) {
    return cudaStreamCreateWithPriority(stream, cudaStreamNonBlocking, level);
  });
  if (priority == Priority::transfer) return;
  blas_ = create<decltype(blas_)>(cublasCreate);
  check(cublasSetStream(blas_.get(), stream()));
  large_gemm_.emplace(multiprocessors_);
  substitution_scratch_ = create<decltype(substitution_scratch_)>(
      [](void** data) { return cudaMalloc(data, substitution_scratch_bytes()); });
  // Only the queue of highest priority factors panels. Start cuSOLVER now, not during the sweep.
  if (priority != Priority::high) return;
  solver();
  relay_.emplace();
}

CudaQueue::~CudaQueue() {
  const ContextScope scope(context_);
  stretched_.reset();
  solver_.reset();
  relay_.reset();
  large_gemm_.reset();
  conditional_ = {};
  substitution_scratch_.reset();
  blas_.reset();
  stream_.reset();
}

void CudaQueue::submit(const Operation& operation) {
  const ContextScope scope(context_);
  // A copy engine has its own clock, so transfers between host and device are not slowed down.
  const auto* copy = std::get_if<Copy>(&operation);
  const bool crosses_link = copy != nullptr && copy->from.on_device() != copy->to.on_device();
  if (crosses_link || !emulator_->is_on()) {
    stretched_.reset();
  } else if (!stretched_) {
    stretched_.emplace(*emulator_, stream(), priority_);
  }
  std::visit(
      [&](const auto& op) {
        if constexpr (requires { run(op); }) {
          run(op);
        } else {
          launch(stream(), op);
        }
      },
      operation);
}

void CudaQueue::record(DeviceEvent& device_event) {
  const ContextScope scope(context_);
  stretched_.reset();
  check(cudaEventRecord(static_cast<CudaEvent&>(device_event).event(), stream()));
}

void CudaQueue::wait_for(DeviceEvent& device_event) {
  const ContextScope scope(context_);
  stretched_.reset();
  check(cudaStreamWaitEvent(stream(), static_cast<CudaEvent&>(device_event).event()));
}

void CudaQueue::imitate_transfer(double seconds) {
  const ContextScope scope(context_);
  launch_spin(stream(), nccl_thread_blocks, seconds);
}

void CudaQueue::quiesce() noexcept {
  const ContextScope scope(context_);
  stretched_.reset();
  cudaStreamSynchronize(stream());
}

void CudaQueue::run(const Copy& op) {
  const bool has_scalars = op.to.type <= Type::z;
  if (has_scalars && op.from.on_device() && op.to.on_device()) return launch(stream(), op);
  const Index size = size_of(op.to.type);
  if (op.to.cols == 1 || (op.from.ld == op.to.rows && op.to.ld == op.to.rows)) {
    return check(
        cudaMemcpyAsync(op.to.data, op.from.data, op.to.bytes(), cudaMemcpyDefault, stream()));
  }
  check(cudaMemcpy2DAsync(op.to.data, op.to.ld * size, op.from.data, op.from.ld * size,
                          op.to.rows * size, op.to.cols, cudaMemcpyDefault, stream()));
}

}  // namespace rubato::local::cuda
