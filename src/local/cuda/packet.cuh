// From one thread block to another.
#pragma once

#include <cuda/atomic>

namespace rubato::local::cuda {

using Counter = ::cuda::atomic_ref<int, ::cuda::thread_scope_device>;

/// Eight bytes on their way to other thread blocks. Each half is written whole, with a stamp that
/// says which turn it is for. So a reader polls the very data, and needs no barrier or fence.
struct alignas(16) Packet {
  static constexpr int stamp_bits = 8;

  unsigned long long low, high;

  /// `note` rides along, in 24 bits.
  __device__ void post(unsigned long long bytes, int turn, unsigned note = 0) {
    const unsigned long long stamp = note << stamp_bits | stamp_of(turn);
    asm volatile("st.volatile.global.v2.u64 [%0], {%1, %2};" ::"l"(this), "l"(bytes << 32 | stamp),
                 "l"(bytes >> 32 << 32 | stamp));
  }

  __device__ Packet peek() const {
    Packet seen;
    asm volatile("ld.volatile.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(seen.low), "=l"(seen.high)
                 : "l"(this));
    return seen;
  }

  __device__ bool is_for(int turn) const {
    return static_cast<unsigned char>(low) == stamp_of(turn) &&
           static_cast<unsigned char>(high) == stamp_of(turn);
  }

  __device__ unsigned long long bytes() const { return high >> 32 << 32 | low >> 32; }
  __device__ int note() const { return static_cast<unsigned>(low) >> stamp_bits; }

  /// Never the 0 that its memory must start with.
  __device__ static unsigned stamp_of(int turn) { return turn % 255 + 1; }
};

}  // namespace rubato::local::cuda
