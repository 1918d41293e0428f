#include "local/cuda/allocator.hpp"
#include "local/cuda/context_scope.hpp"

namespace rubato::local::cuda {

namespace {

constexpr Index largest_spare = Index{256} << 20;
constexpr Index most_spare_bytes = Index{1024} << 20;

}  // namespace

void* Allocator::allocate(Index bytes) {
  void* data = nullptr;
  if (const auto spare = spares_.find(bytes); spare != spares_.end()) {
    data = spares_.extract(spare).mapped();
    spare_bytes_ -= bytes;
  }
  if (data == nullptr) data = try_to_allocate(bytes);
  if (data == nullptr) {
    free_spares();
    data = try_to_allocate(bytes);
  }
  if (data != nullptr) {
    sizes_[data] = bytes;
    return data;
  }

  const std::string needed = byte_text(static_cast<double>(bytes));
  if (memory_ == Memory::pinned)
    throw OutOfMemory(concat("cannot pin ", needed, " more of host memory"));
  throw OutOfMemory(concat("not enough GPU memory: ", needed, " more is needed, and the GPU has ",
                           byte_text(free_bytes()), " free"));
}

double Allocator::free_bytes() const {
  const ContextScope scope(context_);
  std::size_t left = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&left, &total));
  return static_cast<double>(left + spare_bytes_);
}

void Allocator::release(void* data) noexcept {
  const Index bytes = sizes_.extract(data).mapped();
  if (!keeps_spares_ || bytes > largest_spare) return free(data);
  // Those that are kept may be of sizes that will never be asked for again.
  if (spare_bytes_ + bytes > most_spare_bytes) free_spares();
  spares_.emplace(bytes, data);
  spare_bytes_ += bytes;
}

void* Allocator::try_to_allocate(Index bytes) const {
  const ContextScope scope(context_);
  void* data = nullptr;
  const cudaError_t status =
      memory_ == Memory::device ? cudaMalloc(&data, bytes) : cudaMallocHost(&data, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status);
  return data;
}

void Allocator::free(void* data) const noexcept {
  const ContextScope scope(context_);
  if (memory_ == Memory::device) {
    cudaFree(data);
  } else {
    cudaFreeHost(data);
  }
}

void Allocator::free_spares() noexcept {
  for (const auto& [bytes, data] : spares_) free(data);
  spares_.clear();
  spare_bytes_ = 0;
}

}  // namespace rubato::local::cuda
