// The leaf of the recursive triangular solve.
#include "local/cuda/lower_system.cuh"
#include "local/cuda/strided.cuh"

namespace rubato::local::cuda {

namespace {

/// The rows of a triangular solve that one warp takes.
constexpr int band = 16;

template <class T>
constexpr int most_bands = trsm_leaf_order(sizeof(T)) / band;

/// A warp's shared memory: first for turning its entries of B, then for each square of L, and at
/// last for the solution that the later warps need.
template <class T>
struct alignas(16) Tray {
  T entries[band * (warp + 1)];

  __device__ T& b(int i, int vector) { return entries[i * (warp + 1) + vector]; }
  __device__ T& l(int i, int j) { return entries[j * (band + 16 / sizeof(T)) + i]; }
};

/// Solves L x = b by substitution for 32 columns of B. A lane takes a column, and a warp a band of
/// rows. Global memory is read and written along its contiguous index, whichever that is.
template <class T>
__global__ void __launch_bounds__(most_bands<T>* warp)
    solve_lower(Strided<T> l, bool conjugate, bool unit, Strided<T> b) {
  Tray<T>* trays = uninitialized_shared<Tray<T>[most_bands<T>]>();
  const int lane = threadIdx.x % warp;
  const int mine = threadIdx.x / warp;
  const int top = mine * band;
  Tray<T>& tray = trays[mine];

  const auto for_each_of_b = [&](auto visit) {
    const bool down = b.row_stride == 1 || b.row_stride == -1;
#pragma unroll
    for (int k = 0; k < band; ++k) {
      const int i = down ? lane % band : k;
      const int vector = down ? k * (warp / band) + lane / band : lane;
      const Index j = Index{blockIdx.x} * warp + vector;
      visit(k, tray.b(i, vector), top + i < b.rows && j < b.cols ? &b(top + i, j) : nullptr);
    }
  };
  T square[band * band / warp];
  const auto for_each_of_square = [&](auto visit) {
    const bool down = l.row_stride == 1 || l.row_stride == -1;
#pragma unroll
    for (int k = 0; k < band * band / warp; ++k) {
      const int slow = k * (warp / band) + lane / band;
      visit(square[k], down ? lane % band : slow, down ? slow : lane % band);
    }
  };
  const auto prefetch = [&](int turn) {
    for_each_of_square([&](T& held, int i, int j) {
      const bool stored = top + i < l.rows && top + i > turn * band + j;
      held = stored ? l(top + i, turn * band + j) : T(0);
    });
  };

  T x[band];
  for_each_of_b([&](int k, T& /*tray*/, const T* entry) { x[k] = entry ? *entry : T(0); });
  prefetch(0);
  const bool divides = !unit && lane < band && top + lane < l.rows;
  const T reciprocal = divides ? T(1) / conj_if(conjugate, l(top + lane, top + lane)) : T(1);
  for_each_of_b([&](int k, T& turned, const T* /*entry*/) { turned = x[k]; });
  __syncwarp();
#pragma unroll
  for (int i = 0; i < band; ++i) x[i] = tray.b(i, lane);

  for (int turn = 0; turn < blockDim.x / warp; ++turn) {
    __syncwarp();
    if (turn <= mine) {
      for_each_of_square([&](T& held, int i, int j) { tray.l(i, j) = conj_if(conjugate, held); });
      __syncwarp();
    }
    if (turn < mine) prefetch(turn + 1);
    if (turn == mine) {
      if (lane < band) tray.l(lane, lane) = reciprocal;
      __syncwarp();
#pragma unroll
      for (int j = 0; j < band; ++j) {
        x[j] *= tray.l(j, j);
#pragma unroll
        for (int i = j + 1; i < band; ++i) x[i] -= tray.l(i, j) * x[j];
      }
      __syncwarp();
#pragma unroll
      for (int i = 0; i < band; ++i) tray.b(i, lane) = x[i];
    }
    __syncthreads();
    if (turn >= mine) continue;
#pragma unroll 4
    for (int j = 0; j < band; ++j) {
      const T solved = trays[turn].b(j, lane);
#pragma unroll
      for (int i = 0; i < band; ++i) x[i] -= tray.l(i, j) * solved;
    }
  }
  for_each_of_b([&](int /*k*/, const T& solved, T* entry) {
    if (entry) *entry = solved;
  });
}

}  // namespace

void launch_leaf(cudaStream_t stream, const Trsm& op) {
  launch_for(op.b.type, [&]<class T>(T) {
    const LowerSystem<T> system(op);
    solve_lower<<<ceil_div(system.b.cols, warp), ceil_div(op.a.rows, band) * warp, 0, stream>>>(
        system.l, op.a.conjugated, op.diag == Diag::unit, system.b);
  });
}

}  // namespace rubato::local::cuda
