// Device and pinned memory.
#pragma once

#include <map>
#include <unordered_map>

#include "local/cuda/status.hpp"

namespace rubato::local::cuda {

/// CUDA takes a good part of a millisecond to allocate or free, however little. A factorization has
/// dozens of small buffers, so those are kept for the next call, up to a fixed total.
class Allocator {
 public:
  Allocator(CUcontext context, Memory memory) : context_(context), memory_(memory) {}
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  ~Allocator() { free_spares(); }

  /// Throws OutOfMemory.
  void* allocate(Index bytes);

  /// No queue may still be using the memory.
  void release(void* data) noexcept;
  void keep_no_spares() { keeps_spares_ = false; }

  /// Of device memory, spares included.
  double free_bytes() const;

 private:
  void* try_to_allocate(Index bytes) const;
  void free(void* data) const noexcept;
  void free_spares() noexcept;

  CUcontext context_;
  Memory memory_;
  std::unordered_map<void*, Index> sizes_;
  std::multimap<Index, void*> spares_;
  Index spare_bytes_ = 0;
  bool keeps_spares_ = true;
};

}  // namespace rubato::local::cuda
