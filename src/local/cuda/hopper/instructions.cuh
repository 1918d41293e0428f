// Hopper's PTX instructions for clusters, barriers in shared memory, TMA and `wgmma`.
#pragma once

#include <cstdint>

namespace rubato::local::cuda {

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// All threads of the cluster must call this.
__device__ inline void synchronize_cluster() {
  __syncwarp();
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

/// An `mbarrier`. A phase ends when all arrivals, and all the bytes that they announced, have come.
class Barrier {
 public:
  __device__ void initialize(int arrivals) {
    asm volatile(
        "mbarrier.init.shared::cta.b64 [%0], %1; fence.mbarrier_init.release.cluster;" ::"r"(
            address()),
        "r"(arrivals)
        : "memory");
  }

  __device__ void arrive_and_expect(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()),
                 "r"(bytes)
                 : "memory");
  }

  /// Arrives at this barrier's counterpart in any thread block of the cluster.
  __device__ void arrive_in(int block) {
    unsigned remote = 0;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(remote) : "r"(address()), "r"(block));
    asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(remote) : "memory");
  }

  /// Waits for the end of a phase, which must be the current one or the one before.
  __device__ void wait(int phase) {
    for (int has_ended = 0; has_ended == 0;) {
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
          "  selp.b32 %0, 1, 0, p; }"
          : "=r"(has_ended)
          : "r"(address()), "r"(phase & 1)
          : "memory");
    }
  }

  __device__ unsigned address() const { return shared_address(this); }

 private:
  std::uint64_t state_;
};

/// Starts a copy from global to shared memory, which reports its bytes to the barrier.
__device__ inline void bulk_copy(void* to, const void* from, int bytes, Barrier& barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(shared_address(to)),
      "l"(from), "r"(bytes), "r"(barrier.address())
      : "memory");
}

/// Does the same for both thread blocks of a cluster of two, with one read.
__device__ inline void bulk_multicast(void* to, const void* from, int bytes, Barrier& barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
      " [%0], [%1], %2, [%3], %4;" ::"r"(shared_address(to)),
      "l"(from), "r"(bytes), "r"(barrier.address()), "h"(std::uint16_t{0b11})
      : "memory");
}

/// Describes an operand of `wgmma` that has rows of 128 bytes, with the 128-byte swizzle.
__device__ inline std::uint64_t operand_descriptor(const void* first) {
  constexpr std::uint64_t swizzle = std::uint64_t{1} << 62;
  constexpr std::uint64_t stride_of_8_rows = std::uint64_t{8 * 128 / 16} << 32;
  return swizzle | stride_of_8_rows | 1 << 16 | (shared_address(first) & 0x3FFFF) / 16;
}

/// One thread's part of the 64 x 256 sums of a warpgroup. Warp w has rows 16 w to 16 w + 15. Of
/// these, `sums[4 n + 2 h + e]` is in row 8 h + lane / 4, and in column 8 n + 2 (lane % 4) + e.
struct Accumulators {
  static constexpr int rows = 64;
  static constexpr int depth = 32;

  /// A batch of `multiply` calls stands between `begin_batch` and `end_batch`.
  __device__ static void begin_batch() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
  __device__ static void end_batch() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  }

  /// Waits until at most `pending` batches are still running.
  template <int pending>
  __device__ void wait() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory");
    if constexpr (pending == 0) {
      // This keeps the compiler from reading the sums before the wait.
#pragma unroll
      for (unsigned& sum : sums) asm volatile("" : "+r"(sum)::"memory");
    }
  }

  /// Starts sums = A B^T, or sums += A B^T, for unsigned bytes in shared memory.
  __device__ void multiply(const void* a, const void* b, bool adds) {
#define RUBATO_SUMS_4(n) "+r"(sums[n]), "+r"(sums[n + 1]), "+r"(sums[n + 2]), "+r"(sums[n + 3])
#define RUBATO_SUMS_16(n) \
  RUBATO_SUMS_4(n), RUBATO_SUMS_4(n + 4), RUBATO_SUMS_4(n + 8), RUBATO_SUMS_4(n + 12)
#define RUBATO_SUMS_64(n) \
  RUBATO_SUMS_16(n), RUBATO_SUMS_16(n + 16), RUBATO_SUMS_16(n + 32), RUBATO_SUMS_16(n + 48)
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %130, 0;"
        "  wgmma.mma_async.sync.aligned.m64n256k32.s32.u8.u8 {"
        "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
        "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,"
        "%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,"
        "%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63,"
        "%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79,"
        "%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95,"
        "%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111,"
        "%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127"
        "}, %128, %129, p; }"
        : RUBATO_SUMS_64(0), RUBATO_SUMS_64(64)
        : "l"(operand_descriptor(a)), "l"(operand_descriptor(b)), "r"(int{adds}));
  }

  unsigned sums[128];
};

}  // namespace rubato::local::cuda
