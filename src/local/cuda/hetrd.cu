// Reduces a small Hermitian matrix to tridiagonal form in one cooperative kernel, with one barrier
// across the grid for each column. For the reflector H = I - tau v v^H of column j,
//
//   p = tau A v,   w = p - (conj(tau) v^H p / 2) v,   A = A - v w^H - w v^H
//
// A warp keeps some columns of A, with both triangles. It updates them and multiplies them by the
// next v in one pass. Every thread block computes w and the next v for itself.
#include "local/cuda/warp.cuh"

namespace rubato::local::cuda {

namespace {

constexpr int threads = 512;
constexpr int warps = threads / warp;

/// Returns the sum over the thread block. `partial` must not be used by the previous call.
template <class T>
__device__ T sum_in_block(T value, T* partial) {
  value = sum_in_warp(value);
  if (threadIdx.x % warp == 0) partial[threadIdx.x / warp] = value;
  __syncthreads();
  return sum_in_warp(threadIdx.x % warp < warps ? partial[threadIdx.x % warp] : T(0));
}

/// `shared` has two pairs of vectors that are used in turn: A v, and the next column of A.
template <class T>
__global__ void __launch_bounds__(threads)
    hetrd(T* a, int n, Index ld, T* tau, Strided<RealPart<T>> tridiagonal, T* shared) {
  extern __shared__ double2 memory[];
  __shared__ double partial_squares[warps];
  auto& partial_products = uninitialized_shared<T[warps]>();
  T* v = reinterpret_cast<T*>(memory);
  T* w = v + n;
  T* next = w + n;
  const int lane = threadIdx.x % warp;
  const int all_warps = warps * gridDim.x;
  const int first_column = threadIdx.x / warp * gridDim.x + blockIdx.x;
  for (int i = threadIdx.x; i < n; i += threads) {
    v[i] = w[i] = 0;
    next[i] = a[i];
  }
  cooperative_groups::this_grid().sync();

  // At the start of step j, `next` has column j, and the others lack the update by v and w.
  for (int j = 0;; ++j) {
    double squares = 0;
    for (int i = threadIdx.x; i < n; i += threads)
      squares += i > j + 1 ? real_of(next[i] * conjugated(next[i])) : 0;
    squares = sum_in_block(squares, partial_squares);
    const bool writes = blockIdx.x == j % gridDim.x;
    if (writes && threadIdx.x == 0) tridiagonal(j, 0) = static_cast<RealPart<T>>(real_of(next[j]));
    if (j + 1 == n) return;
    const Reflector<T> reflector = bulge_reflector(next[j + 1], squares);
    if (writes && threadIdx.x == 0) {
      tridiagonal(j, 1) = reflector.beta;
      tau[j] = reflector.tau;
    }
    const auto next_v = [&](int i) { return i == j + 1 ? T(1) : next[i] * reflector.scale; };

    T* products = shared + j % 2 * 2 * n;
    T* next_column = products + n;
    for (int k = first_column; k < n; k += all_warps) {
      if (k <= j) continue;
      T* column = a + k * ld;
      const T of_v = conjugated(w[k]);
      const T of_w = conjugated(v[k]);
      T product = 0;
      // A batch's loads are all issued before its first store.
      constexpr int batch = 128 / sizeof(T);
      for (int first = j + 1 + lane; first < n; first += batch * warp) {
        T entries[batch];
#pragma unroll
        for (int t = 0; t < batch; ++t)
          entries[t] = first + t * warp < n ? column[first + t * warp] : T(0);
#pragma unroll
        for (int t = 0; t < batch; ++t) {
          const int i = first + t * warp;
          if (i >= n) continue;
          const T entry = entries[t] - (v[i] * of_v + w[i] * of_w);
          (k == j + 1 ? next_column : column)[i] = entry;
          product += conjugated(entry) * next_v(i);
        }
      }
      product = sum_in_warp(product);
      if (lane == 0) products[k] = product;
    }
    cooperative_groups::this_grid().sync();

    T vh_p = 0;
    for (int i = threadIdx.x; i < n; i += threads) {
      if (i <= j) continue;
      v[i] = next_v(i);
      w[i] = reflector.tau * products[i];
      next[i] = next_column[i];
      vh_p += conjugated(v[i]) * w[i];
      if (writes && i > j + 1) a[i + j * ld] = v[i];
    }
    const T half =
        conjugated(reflector.tau) * RealPart<T>(0.5) * sum_in_block(vh_p, partial_products);
    const T first_w = conjugated(reflector.tau * products[j + 1] - half);
    for (int i = threadIdx.x; i < n; i += threads) {
      if (i <= j) continue;
      w[i] -= half * v[i];
      next[i] -= v[i] * first_w + w[i];
    }
  }
}

}  // namespace

void launch(cudaStream_t stream, const Hetrd& op, int multiprocessors) {
  launch_for(op.a.type, [&]<class T>(T) {
    const Index bytes = 3 * op.a.rows * sizeof(T);
    check(cudaFuncSetAttribute(hetrd<T>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    cudaLaunchAttribute cooperative{.id = cudaLaunchAttributeCooperative,
                                    .val = {.cooperative = 1}};
    const auto blocks =
        static_cast<unsigned>(std::min<Index>(multiprocessors, ceil_div(op.a.rows, 8)));
    const cudaLaunchConfig_t config{blocks, threads,      static_cast<std::size_t>(bytes),
                                    stream, &cooperative, 1};
    check(cudaLaunchKernelEx(&config, hetrd<T>, op.a.as<T>(), static_cast<int>(op.a.rows), op.a.ld,
                             op.tau.as<T>(), Strided<RealPart<T>>(op.tridiagonal),
                             op.scratch.as<T>()));
  });
}

}  // namespace rubato::local::cuda
