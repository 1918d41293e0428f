// The CUDA back end and the entry point of its module, which lists the GPUs and opens one.
#include <nvtx3/nvToolsExt.h>

#include <array>
#include <cstdio>
#include <iomanip>
#include <optional>

#include "local/cuda/allocator.hpp"
#include "local/cuda/context_scope.hpp"
#include "local/cuda/nccl.hpp"
#include "local/cuda/probe.hpp"
#include "local/cuda/queue.hpp"

namespace rubato::local::cuda {

namespace {

/// Returns the primary context of a GPU, and leaves the caller's current context unchanged.
CUcontext start(int index) {
  const ContextScope restore(ContextScope::current());
  check(cudaSetDevice(index));
  probe_kernels(index);
  return ContextScope::current();
}

class CudaDevice : public Device {
 public:
  explicit CudaDevice(int index) : index_(index), context_(start(index)) {
    check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, index));
  }

  bool is_gpu() const override { return true; }

  void* allocate(Index bytes, Memory memory) override { return allocator(memory).allocate(bytes); }
  void release(void* data, Memory memory) noexcept override { allocator(memory).release(data); }

  std::shared_ptr<void> pin(void* data, Index bytes) override {
    const ContextScope scope(context_);
    if (cudaHostRegister(data, bytes, cudaHostRegisterDefault) != cudaSuccess) {
      cudaGetLastError();
      return {};
    }
    return {data, [context = context_](void* pinned) {
              const ContextScope later(context);
              cudaHostUnregister(pinned);
            }};
  }

  void disable_caching(Memory memory) override { allocator(memory).disable_caching(); }

  double margin_for(double bytes) const override { return std::min(bytes / 10, 768.0 * (1 << 20)); }

  double free_bytes() override {
    // Kernels are loaded, and cuBLAS takes its workspace, on first use.
    constexpr double yet_to_load = 256 << 20;
    return std::max(device_.free_bytes() - yet_to_load, 0.0);
  }

  std::unique_ptr<Queue> make_queue(Priority priority) override {
    return std::make_unique<CudaQueue>(context_, priority, emulator_);
  }

  std::unique_ptr<DeviceEvent> make_event() override {
    return std::make_unique<CudaEvent>(context_);
  }

  Index scratch_bytes(const Operation& operation) override {
    if (!sizer_) sizer_.emplace(context_, Priority::high, emulator_);
    return sizer_->scratch_bytes(operation);
  }

  Index lu_leaf_width(const Block& panel, int ranks_on_device) const override {
    return plan_lu_leaves(panel, true, multiprocessors_ / ranks_on_device).width;
  }

  void check_ownership(const void* data) override {
    const ContextScope scope(context_);
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, data));
    require(attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged,
            "the array is said to be in device memory, but is not");
    require(attributes.device == index_, "the array is on GPU ", attributes.device,
            ", but this rank works on GPU ", index_);
  }

  void wait_for_caller(std::optional<void*> stream) noexcept override {
    const ContextScope scope(context_);
    if (stream && cudaStreamSynchronize(static_cast<cudaStream_t>(*stream)) == cudaSuccess) return;
    // If there is no stream, or CUDA rejects it, wait for the whole device.
    cudaGetLastError();
    cudaDeviceSynchronize();
  }

  std::shared_ptr<void> make_current() override { return std::make_shared<ContextScope>(context_); }

  void emulate_clock(std::optional<double> fraction) override { emulator_.set(fraction); }

  /// Recording an event costs about 3 µs, and a product of this volume takes some fifty times that.
  double brief_volume() const override { return 4e9; }

  std::uint64_t begin_range(const Activity& activity) override {
    return nvtxRangeStartA(std::string(activity.queue).append(": ").append(activity.name).c_str());
  }
  void end_range(std::uint64_t range) override { nvtxRangeEnd(range); }

  std::string new_comm_id() override { return new_nccl_comm_id(context_); }

  std::unique_ptr<DeviceComm> init_comm(const std::string& name, int rank, int size) override {
    return init_nccl_comm(context_, name, rank, size);
  }

  double message_load() const override { return double{nccl_thread_blocks} / multiprocessors_; }

 private:
  Allocator& allocator(Memory memory) { return memory == Memory::device ? device_ : pinned_; }

  int index_;
  CUcontext context_;
  int multiprocessors_ = 0;
  Allocator device_{context_, Memory::device};
  Allocator pinned_{context_, Memory::pinned};
  ClockEmulator emulator_{pinned_};
  std::optional<CudaQueue> sizer_;  ///< cuSOLVER gives sizes only through a handle.
};

class CudaPlatform : public Platform {
 public:
  std::vector<GpuInfo> gpus() override {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorInsufficientDriver) {
      throw DeviceError("the NVIDIA driver is missing, or older than this build's CUDA");
    }
    if (status != cudaErrorNoDevice) check(status);
    std::vector<GpuInfo> gpus;
    for (int index = 0; index < count; ++index) {
      cudaDeviceProp properties{};
      check(cudaGetDeviceProperties(&properties, index));
      std::ostringstream uuid;
      uuid << "GPU" << std::hex << std::setfill('0');
      for (int i = 0; i < 16; ++i) {
        if (i == 0 || (i >= 4 && i <= 10 && i % 2 == 0)) uuid << '-';
        uuid << std::setw(2) << int{static_cast<unsigned char>(properties.uuid.bytes[i])};
      }
      std::array<char, 32> pci_address{};
      std::snprintf(pci_address.data(), pci_address.size(), "%04x:%02x:%02x.0",
                    properties.pciDomainID, properties.pciBusID, properties.pciDeviceID);
      gpus.push_back({properties.name, uuid.str(), pci_address.data(),
                      static_cast<double>(properties.totalGlobalMem)});
    }
    return gpus;
  }

  std::unique_ptr<Device> open(int index) override { return std::make_unique<CudaDevice>(index); }
  bool has_nccl() override { return cuda::has_nccl(); }
  std::string describe_nccl() override { return cuda::describe_nccl(); }

  Tuning tuning() const override {
    Tuning tuning = gpu_tuning;
    int count = 0;
    check(cudaGetDeviceCount(&count));
    for (int index = 0; index < count; ++index) {
      int major = 0;
      check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, index));
      if (major < 8 || !Conditional::is_supported()) tuning.emulation = {};
    }
    return tuning;
  }
};

}  // namespace

}  // namespace rubato::local::cuda

extern "C" __attribute__((visibility("default"))) rubato::local::Platform* rubato_cuda_platform() {
  return new rubato::local::cuda::CudaPlatform;
}
