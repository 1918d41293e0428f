// Applies the reflectors of bulge chasing on the FP64 tensor cores, in one persistent kernel.
//
// A diamond is cut into eight narrow block reflectors I - W V^T, where V and W = V T are real and
// 72 x 8. A warp holds 16 rows of A in the diamond's 128 columns in its registers, and computes
//
//   P = A V,   A = A - P W^T
//
// for each of them. The accumulators of one product are the left operand of the next, so A never
// passes through shared memory. The warp then stores the first 64 columns and loads the next 64.
//
// A thread block takes 128 rows down all positions of one group. It runs in a pipeline behind the
// block that has the same rows and the next group, and so reads A from the L2 cache.
#include <cuda_pipeline.h>

#include "local/cuda/packet.cuh"
#include "local/cuda/tensor_cores.cuh"

namespace rubato::local::cuda {

namespace {

constexpr int band = Diamonds::gpu_band;
constexpr int width = 8;              ///< The columns of V, and of a tile of A.
constexpr int tiles = band / width;   ///< Also the narrow reflectors in a diamond.
constexpr int height = band + width;  ///< The rows of V.
constexpr int warps = 8;
constexpr int warp_rows = ApplyDiamonds::row_multiple;

/// V and -W^T as right operands of the tensor cores, for each tile and lane.
struct Fragments {
  double2 v[tiles + 1][warp];
  double2 w[tiles + 1][warp];
};

/// Shared memory holds two such halves of a diamond, so that one loads while the other is used.
struct HalfDiamond {
  Fragments narrow[tiles / 2];
};

/// A warp forms one narrow reflector, by w_j = tau_j (v_j - W(:, 0:j) V(:, 0:j)^H v_j). Those of a
/// diamond are written in reverse, which is the order in which they apply.
template <class T>
__global__ void __launch_bounds__(warp) form(Strided<T> stored, Fragments* formed) {
  constexpr int parts = sizeof(T) / sizeof(RealPart<T>);
  constexpr int count = width / parts;
  constexpr int rows = height / parts;
  constexpr int each = (rows + warp - 1) / warp;
  using Wide = std::conditional_t<parts == 1, double, OnDevice<std::complex<double>>>;
  __shared__ double embedded[2][width][height + 2];
  const int lane = threadIdx.x;
  const auto embed = [&](int which, int i, int j, Wide value) {
    if (i >= rows) return;
    embedded[which][parts * j][parts * i] = real_of(value);
    if constexpr (parts == 2) {
      embedded[which][2 * j][2 * i + 1] = imaginary_of(value);
      embedded[which][2 * j + 1][2 * i] = -imaginary_of(value);
      embedded[which][2 * j + 1][2 * i + 1] = real_of(value);
    }
  };

  Wide v[count][each];
  Wide w[count][each];
#pragma unroll
  for (int j = 0; j < count; ++j) {
    const Index column = Index{blockIdx.x} * count + j;
#pragma unroll
    for (int k = 0; k < each; ++k) {
      const int offset = lane + k * warp - 1 - j;
      const bool is_stored = offset > 0 && offset < band / parts;
      w[j][k] = v[j][k] = is_stored ? Wide(stored(offset, column)) : Wide(offset == 0 ? 1 : 0);
    }
#pragma unroll
    for (int i = 0; i < j; ++i) {
      Wide gram{};
#pragma unroll
      for (int k = 0; k < each; ++k) gram += conjugated(v[i][k]) * v[j][k];
      gram = sum_in_warp(gram);
#pragma unroll
      for (int k = 0; k < each; ++k) w[j][k] -= w[i][k] * gram;
    }
#pragma unroll
    for (int k = 0; k < each; ++k) {
      w[j][k] *= Wide(stored(0, column));
      embed(0, lane + k * warp, j, v[j][k]);
      embed(1, lane + k * warp, j, -w[j][k]);
    }
  }
  __syncwarp();

  Fragments& result = formed[blockIdx.x ^ (tiles - 1)];
  const int g = lane / 4;
  const int t = lane % 4;
  for (int tile = 0; tile <= tiles; ++tile) {
    const int top = tile * width;
    result.v[tile][lane] = {embedded[0][g][top + 2 * t], embedded[0][g][top + 2 * t + 1]};
    result.w[tile][lane] = {embedded[1][2 * t][top + g], embedded[1][2 * t + 1][top + g]};
  }
}

/// A warp's 16 rows of A. Chunk k is the 64 columns from 64 k on.
template <class R>
class WarpRows {
 public:
  __device__ WarpRows(Strided<R> a, Index first_row)
      : first_(&a(first_row + threadIdx.x % warp / 4 * 2, threadIdx.x % 4 * 2)),
        ld_(a.col_stride),
        cols_(first_row < a.rows ? static_cast<int>(a.cols - threadIdx.x % 4 * 2) : 0) {}

  /// Other multiprocessors write A, so the loads bypass the L1 cache.
  __device__ void load(int chunk, Tile* to) const {
    for_each_pair(chunk, to, [](const Pair* from, bool exists, double2& pair) {
      const Pair value = exists ? __ldcg(from) : Pair{};
      pair = {value.x, value.y};
    });
  }

  __device__ void store(int chunk, Tile* from) const {
    for_each_pair(chunk, from, [](Pair* to, bool exists, double2& pair) {
      if (exists) *to = {static_cast<R>(pair.x), static_cast<R>(pair.y)};
    });
  }

 private:
  using Pair = std::conditional_t<sizeof(R) == 8, double2, float2>;

  template <class Visit>
  __device__ void for_each_pair(int chunk, Tile* held, Visit visit) const {
    R* column = first_ + chunk * band * ld_;
    const int rest = cols_ - chunk * band;
#pragma unroll
    for (int tile = 0; tile < tiles; ++tile, column += width * ld_) {
      visit(reinterpret_cast<Pair*>(column), tile * width < rest, held[tile].even);
      visit(reinterpret_cast<Pair*>(column + ld_), tile * width + 1 < rest, held[tile].odd);
    }
  }

  R* first_;
  Index ld_;
  int cols_;
};

/// Waits for the previous copy and for all warps, and then starts to copy half of a diamond.
__device__ void start_copy(const HalfDiamond* from, HalfDiamond& to) {
  __pipeline_wait_prior(0);
  __syncthreads();
  if (from == nullptr) return;
#pragma unroll
  for (int k = 0; k < sizeof(HalfDiamond) / sizeof(double2); k += warps * warp) {
    __pipeline_memcpy_async(reinterpret_cast<double2*>(&to) + k + threadIdx.x,
                            reinterpret_cast<const double2*>(from) + k + threadIdx.x,
                            sizeof(double2));
  }
  __pipeline_commit();
}

/// Applies half of a diamond, whose last narrow reflector starts at the first tile of `window`.
__device__ void apply_half(const HalfDiamond& half, Tile* window) {
  const int lane = threadIdx.x % warp;
#pragma unroll
  for (int k = 0; k < tiles / 2; ++k) {
    Tile* a = window + tiles / 2 - 1 - k;
    Tile p{};
#pragma unroll
    for (int tile = 0; tile <= tiles; ++tile)
      multiply_add(a[tile], half.narrow[k].v[tile][lane], p);
#pragma unroll
    for (int tile = 0; tile <= tiles; ++tile)
      multiply_add(p, half.narrow[k].w[tile][lane], a[tile]);
  }
}

/// Applies one group to a thread block's rows. `done` counts the chunks that are final for the next
/// group to be applied, and `ahead` is that counter of the previous one, or null.
template <class R>
__device__ void apply_group(const WarpRows<R>& rows, int group, int groups, const HalfDiamond* next,
                            HalfDiamond* shared, int* ahead, int* done) {
  const auto await = [&](int chunk) {
    if (threadIdx.x != 0 || ahead == nullptr) return;
    while (Counter(*ahead).load(::cuda::memory_order_acquire) <= chunk) continue;
  };
  const auto publish = [&](int chunks) {
    if (threadIdx.x == warp) Counter(*done).store(chunks, ::cuda::memory_order_release);
  };
  Tile window[2 * tiles];
  Tile loading[tiles];
  await(group + 2);
  start_copy(next++, shared[0]);
  rows.load(group, window);
  rows.load(group + 1, loading);
  for (int chunk = group; chunk < groups; ++chunk) {
#pragma unroll
    for (int tile = 0; tile < tiles; ++tile) window[tiles + tile] = loading[tile];
    start_copy(next++, shared[1]);
    publish(chunk);
    rows.load(chunk + 2, loading);
    apply_half(shared[0], window + tiles / 2);
    start_copy(chunk + 1 < groups ? next++ : nullptr, shared[0]);
    await(chunk + 3);
    apply_half(shared[1], window);
    rows.store(chunk, window);
#pragma unroll
    for (int tile = 0; tile < tiles; ++tile) window[tile] = window[tiles + tile];
  }
  rows.store(groups, window);
  __syncthreads();
  publish(INT_MAX);
}

/// counters[0] is the number of tasks that have been claimed, and the others are their `done`. A
/// task waits only for one that was claimed before it, and so is running. The tasks take all groups
/// for `span` blocks of rows, before they go on to the next rows.
template <class R>
__global__ void __launch_bounds__(warps* warp, 1)
    apply(Strided<R> a, Diamonds diamonds, Range groups, int span, const HalfDiamond* formed,
          int* counters) {
  extern __shared__ double2 memory[];
  __shared__ int claimed;
  const int row_blocks = static_cast<int>(ceil_div(a.rows, warps * warp_rows));
  const int count = static_cast<int>(groups.size());
  for (;;) {
    if (threadIdx.x == 0) claimed = atomicAdd(counters, 1);
    __syncthreads();
    const int task = claimed;
    if (task >= row_blocks * count) return;
    const int first_block = task / (span * count) * span;
    const int blocks = min(span, row_blocks - first_block);
    const int rest = task - first_block * count;
    const Index group = groups.end - 1 - rest / blocks;
    const Index first_row =
        (Index{first_block + rest % blocks} * warps + threadIdx.x / warp) * warp_rows;
    int* done = counters + 1 + task;
    apply_group(
        WarpRows<R>(a, first_row), static_cast<int>(group), static_cast<int>(diamonds.groups()),
        formed + 2 * diamonds.diamonds_in({groups.begin, group}),
        reinterpret_cast<HalfDiamond*>(memory), rest < blocks ? nullptr : done - blocks, done);
  }
}

Index tasks_of(const ApplyDiamonds& op) {
  return ceil_div(op.a.rows, warps * warp_rows) * op.groups.size();
}

}  // namespace

Index scratch_bytes_for(const ApplyDiamonds& op) {
  return op.diamonds.diamonds_in(op.groups) * tiles * sizeof(Fragments) +
         (1 + tasks_of(op)) * sizeof(int);
}

void launch(cudaStream_t stream, const ApplyDiamonds& op, int multiprocessors) {
  // More groups in flight save more traffic to memory, but their pipeline takes longer to fill.
  constexpr int groups_in_flight = 4;
  const Index narrow_count = op.diamonds.diamonds_in(op.groups) * tiles;
  auto* formed = op.scratch.as<Fragments>();
  auto* counters = reinterpret_cast<int*>(formed + narrow_count);
  check(cudaMemsetAsync(counters, 0, (1 + tasks_of(op)) * sizeof(int), stream));
  launch_for(op.stored.type, [&]<class T>(T) {
    using R = RealPart<T>;
    form<<<narrow_count, warp, 0, stream>>>(Strided<T>(op.stored), formed);
    check(cudaFuncSetAttribute(apply<R>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               2 * sizeof(HalfDiamond)));
    apply<<<std::min<Index>(tasks_of(op), multiprocessors), warps * warp, 2 * sizeof(HalfDiamond),
            stream>>>(Strided<R>(op.a), op.diamonds, op.groups,
                      narrow(ceil_div(multiprocessors, groups_in_flight)),
                      reinterpret_cast<HalfDiamond*>(formed), counters);
  });
}

}  // namespace rubato::local::cuda
