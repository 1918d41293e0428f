// Cholesky factorization in one kernel, with a thread block for each 64 x 64 tile of the lower
// triangle. The block for tile (i, j) computes
//
//   C = A_ij - sum_{k < j} L_ik L_jk^H
//   L_jj = chol(C) if i = j, and otherwise L_ij = C inv(L_jj^H)
//
// C stays in registers, and the tiles of L pass through shared memory. Each row of tiles has a
// counter of its finished tiles, on which the blocks wait. They claim the tiles in the order in
// which they start, column by column, so none waits for a block that has not started.
#include <cuda_pipeline.h>

#include "local/cuda/packet.cuh"
#include "local/cuda/tile_product.cuh"

namespace rubato::local::cuda {

namespace {

using namespace tiles;

/// This lies in global memory, and is zero at first. The counters of the rows follow it.
struct Progress {
  int started;
  int failed_columns;  ///< The number of columns from the first bad pivot on.

  __device__ int& finished_in_row(int i) { return reinterpret_cast<int*>(this + 1)[i]; }
};

/// Starts to copy some columns of a row of tiles to shared memory. Rows past the end of A repeat
/// its last row, and their results are never stored.
template <class T, int depth>
__device__ void start_copy(const Strided<T>& a, int tile_row, int first, Column<T> (&to)[depth]) {
  for_my_entries<depth>(a.row_stride == 1, [&](int i, int k) {
    const Index row = min(Index{tile_row} * order + i, a.rows - 1);
    __pipeline_memcpy_async(&to[k].rows[i], &a(row, first + k), sizeof(T));
  });
  __pipeline_commit();
}

__device__ void finish_copies() {
  __pipeline_wait_prior(0);
  __syncthreads();
}

/// Waits until the rows i and j of tiles both have more than k finished tiles. Returns how many
/// they have. The whole block calls this.
__device__ int wait_for_tiles(Progress& progress, int i, int j, int k) {
  __shared__ int broadcast;
  if (threadIdx.x < 2) {
    const Counter counter(progress.finished_in_row(threadIdx.x == 0 ? i : j));
    int finished = 0;
    while (finished <= k) finished = counter.load(::cuda::memory_order_acquire);
    const int both = min(finished, __shfl_xor_sync(0b11, finished, 1));
    if (threadIdx.x == 0) broadcast = both;
  }
  __syncthreads();
  return broadcast;
}

/// x = x inv(L^H), for one row of a panel. `square` has the columns of the 8 x 8 matrix L from row
/// `first` on, with the reciprocals of its diagonal. If `factors` is set, it has L L^H instead,
/// which each thread factors for itself, and `pivot` receives the square of L's diagonal entry in
/// the thread's row.
template <bool factors, class T>
__device__ void solve_row(const Column<T>* square, int first, T (&x)[panel], RealPart<T>& pivot) {
  using R = RealPart<T>;
  T l[panel][panel];
#pragma unroll
  for (int k = 0; k < panel; ++k) {
    // A(k:, k) = A(k:, k) - L(k:, 0:k) L(k, 0:k)^H, and likewise for x.
#pragma unroll
    for (int i = k; i < panel; ++i) l[i][k] = square[k].rows[first + i];
#pragma unroll
    for (int j = 0; j < k; ++j) {
#pragma unroll
      for (int i = k; factors && i < panel; ++i) l[i][k] -= l[i][j] * conjugated(l[k][j]);
      x[k] -= x[j] * conjugated(l[k][j]);
    }
    const R diagonal = part_of(l[k][k], 0);
    const R scale = factors ? rsqrt(diagonal) : diagonal;
    if (threadIdx.x == first + k) pivot = diagonal;
#pragma unroll
    for (int i = k + 1; factors && i < panel; ++i) l[i][k] *= scale;
    x[k] *= scale;
  }
}

/// Copies `depth` columns of L_jj to shared memory, with the reciprocals of its diagonal.
template <class T, int depth>
__device__ void load_triangle(const Strided<T>& a, int j, int first, Column<T> (&to)[depth]) {
  __syncthreads();
  start_copy(a, j, j * order + first, to);
  finish_copies();
  if (threadIdx.x >= depth) return;
  T& diagonal = to[threadIdx.x].rows[first + threadIdx.x];
  diagonal = 1 / part_of(diagonal, 0);
}

/// Stores the entries of a panel of L that lie below A's diagonal. The panel starts at (top, left).
/// The first 64 threads take no part, because they solve the rows of the next panel.
template <class T>
__device__ void store_panel(const Strided<T>& a, int top, int left, const Column<T>* columns) {
  for (int entry = threadIdx.x - order; entry >= 0 && entry < order * panel;
       entry += threads - order) {
    const int i = entry % order;
    const int k = entry / order;
    if (left + k < top + i && top + i < a.rows) a(top + i, left + k) = columns[k].rows[i];
  }
}

/// Computes and stores tile (i, j) of L, given `negated` = -C. For each panel of columns,
///
///   X = C(:, panel) inv(L_jj(panel, panel)^H)     with a thread for each row
///   C = C - X L_jj(:, panel)^H
///
/// The other threads meanwhile store the previous X. On the diagonal, L_jj(:, panel) is X itself.
/// What lies above the diagonal there reaches only entries of C that are no longer used.
template <bool is_diagonal, class T>
__device__ void finish_tile(const Strided<T>& a, int i, int j, Entries<T>& negated,
                            SharedColumns<T>& shared, Progress& progress) {
  constexpr int depth = SharedColumns<T>::depth;
  Column<T>* const given = shared.left;
  Column<T>* solved = given + panel;
  Column<T>* previous = solved + panel;
  RealPart<T> pivot = 0;
  int first = 0;
#pragma unroll 1
  for (; first < order && j * order + first < a.cols; first += panel) {
    if (!is_diagonal && first % depth == 0) load_triangle(a, j, first, shared.right);
    if (negated.column(0) / panel == first / panel) {
      negated.for_each([&](int r, int c) {
        given[negated.column(c) % panel].rows[negated.row(r)] = -negated.at(r, c);
      });
    }
    __syncthreads();

    const Column<T>* const l_jj = is_diagonal ? solved : shared.right + first % depth;
    if (threadIdx.x < order) {
      T x[panel];
#pragma unroll
      for (int k = 0; k < panel; ++k) x[k] = given[k].rows[threadIdx.x];
      solve_row<is_diagonal>(is_diagonal ? given : l_jj, first, x, pivot);
#pragma unroll
      for (int k = 0; k < panel; ++k) solved[k].rows[threadIdx.x] = x[k];
    } else if (first > 0) {
      store_panel(a, i * order, j * order + first - panel, previous);
    }
    __syncthreads();
    if (negated.warp_column() + 16 > first + panel) negated.add_product(solved, l_jj);
    ::cuda::std::swap(solved, previous);
  }
  store_panel(a, i * order, j * order + first - panel, previous);
  if (const Index row = i * order + threadIdx.x;
      is_diagonal && threadIdx.x < order && row < a.rows) {
    a(row, row) = T(sqrt(pivot));
    if (!(pivot > 0)) atomicMax(&progress.failed_columns, static_cast<int>(a.rows - row));
  }
}

template <class T>
__global__ void __launch_bounds__(threads, 2 / parts<T>)
    potrf(Strided<T> a, int tile_rows, Progress* progress, Index* info) {
  extern __shared__ double2 memory[];
  auto& shared = *reinterpret_cast<SharedColumns<T>*>(memory);
  constexpr int depth = SharedColumns<T>::depth;
  __shared__ int ticket;
  if (threadIdx.x == 0) ticket = atomicAdd(&progress->started, 1);
  __syncthreads();
  int i = ticket;
  int j = 0;
  while (i >= tile_rows) i -= tile_rows - ++j;

  // The products are summed apart from A_ij, which may be much larger than each of them.
  Entries<T> negated;
  T a_ij[4][4];
  negated.for_each([&](int r, int c) {
    const int row = i * order + negated.row(r);
    const int column = j * order + negated.column(c);
    a_ij[r][c] = column <= row && row < a.rows ? a(row, column) : T(0);
  });
  int finished = 0;
  for (int first = 0; first < j * order; first += depth) {
    if (first >= finished * order) finished = wait_for_tiles(*progress, i, j, first / order);
    start_copy(a, i, first, shared.left);
    if (i != j) start_copy(a, j, first, shared.right);
    finish_copies();
    const Column<T>* const right = i != j ? shared.right : shared.left;
#pragma unroll 2
    for (int k = 0; k < depth; k += panel) negated.add_product(shared.left + k, right + k);
    __syncthreads();
  }
  negated.for_each([&](int r, int c) { negated.subtract(r, c, a_ij[r][c]); });

  if (i == j) {
    finish_tile<true>(a, i, j, negated, shared, *progress);
  } else {
    wait_for_tiles(*progress, j, j, j);
    finish_tile<false>(a, i, j, negated, shared, *progress);
  }
  __syncthreads();
  if (threadIdx.x != 0) return;
  Counter(progress->finished_in_row(i)).store(j + 1, ::cuda::memory_order_release);
  if (j + 1 < tile_rows) return;
  const int failed = Counter(progress->failed_columns).load(::cuda::memory_order_relaxed);
  *info = failed == 0 ? 0 : a.rows - failed + 1;
}

}  // namespace

Index scratch_bytes_for(const Potrf& op) {
  return sizeof(Progress) + ceil_div(op.a.rows, order) * sizeof(int);
}

void launch(cudaStream_t stream, const Potrf& op) {
  check(cudaMemsetAsync(op.scratch.data, 0, scratch_bytes_for(op), stream));
  launch_for(op.a.type, [&]<class T>(T) {
    constexpr int bytes = sizeof(SharedColumns<T>);
    const Index tile_rows = ceil_div(op.a.rows, order);
    check(cudaFuncSetAttribute(potrf<T>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    // A = U^H U gives A^T = L L^H, for L = U^T.
    potrf<<<narrow(tile_rows * (tile_rows + 1) / 2), threads, bytes, stream>>>(
        Strided<T>(op.uplo == Uplo::lower ? op.a : op.a.t()), narrow(tile_rows),
        op.scratch.as<Progress>(), op.info.as<Index>());
  });
}

}  // namespace rubato::local::cuda
