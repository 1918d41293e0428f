// The leaves of the recursive triangular algorithms.
#include "local/cuda/strided.cuh"

namespace rubato::local::cuda {

namespace {

constexpr int order = unpivoted_leaf_order;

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

template <class T>
__global__ void __launch_bounds__(order* order) unpivoted_lu(Strided<T> a, T* signs) {
  __shared__ T tile[order][order + 1];
  const int i = threadIdx.x;
  const int j = threadIdx.y;
  const bool inside = i < a.rows && j < a.cols;
  tile[i][j] = inside ? a(i, j) : T(0);
  for (int k = 0; k < a.rows; ++k) {
    if (signs != nullptr && i == k && j == k) {
      signs[k] = T(real_part(tile[k][k]) < 0 ? 1 : -1);
      tile[k][k] -= signs[k];
    }
    __syncthreads();
    if (j == k && i > k) tile[i][k] /= tile[k][k];
    __syncthreads();
    if (i > k && j > k) tile[i][j] -= tile[i][k] * tile[k][j];
  }
  if (inside) a(i, j) = tile[i][j];
}

/// A thread block for each row.
template <class T>
__global__ void exchange_triangles(Strided<T> q, Strided<T> r, T* tau) {
  const Index i = blockIdx.x;
  const T sign = tau[i];
  __syncthreads();
  for (Index j = i + threadIdx.x; j < q.cols; j += blockDim.x) {
    const T u = q(i, j);
    q(i, j) = sign * r(i, j);
    r(i, j) = u;
    if (j == i) tau[i] = -sign * u;
  }
}

template <class T>
__global__ void check_pivots(Strided<T> a, const int* solver_info, Index* info) {
  __shared__ int first_bad;
  const int n = static_cast<int>(a.rows);
  if (threadIdx.x == 0) first_bad = *solver_info > 0 ? *solver_info - 1 : n;
  __syncthreads();
  for (int j = threadIdx.x; j < n; j += blockDim.x) {
    if (!(real_part(a(j, j)) > 0)) atomicMin(&first_bad, j);
  }
  __syncthreads();
  if (threadIdx.x == 0) *info = first_bad == n ? 0 : first_bad + 1;
}

template <class T>
void reverse_rows(Strided<T>& a) {
  a.data += (a.rows - 1) * a.row_stride;
  a.row_stride = -a.row_stride;
}

}  // namespace

void launch_leaf(cudaStream_t stream, const Trsm& op) {
  launch_for(op.b.type, [&]<class T>(T) {
    // From the right it is a solve for the transposes, and read backwards an upper triangle is
    // lower.
    const bool left = op.side == Side::left;
    Strided<T> a(left ? op.a : op.a.t());
    Strided<T> b(left ? op.b : op.b.t());
    if (left != (op.uplo == Uplo::lower)) {
      reverse_rows(a);
      reverse_rows(b);
      a.data += (a.cols - 1) * a.col_stride;
      a.col_stride = -a.col_stride;
    }
    solve_lower<<<ceil_div(b.cols, warp), ceil_div(b.rows, band) * warp, 0, stream>>>(
        a, op.a.conjugated, op.diag == Diag::unit, b);
  });
}

void launch_unpivoted_lu_leaf(cudaStream_t stream, const Block& a, const Block& signs) {
  launch_for(a.type, [&]<class T>(T) {
    unpivoted_lu<<<1, dim3(order, order), 0, stream>>>(Strided<T>(a), signs.as<T>());
  });
}

void launch_after_signed_lu(cudaStream_t stream, const Reconstruct& op) {
  launch_for(op.q.type, [&]<class T>(T) {
    exchange_triangles<<<op.q.rows, 256, 0, stream>>>(Strided<T>(op.q), Strided<T>(op.r),
                                                      op.tau.as<T>());
  });
}

void launch_pivot_check(cudaStream_t stream, const Potrf& op, const int* solver_info) {
  launch_for(op.a.type, [&]<class T>(T) {
    check_pivots<<<1, 256, 0, stream>>>(Strided<T>(op.a), solver_info, op.info.as<Index>());
  });
}

}  // namespace rubato::local::cuda
