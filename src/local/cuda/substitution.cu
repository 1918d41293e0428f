// A triangular solve for one vector, in one kernel that reads the triangle once.
//
// A thread block takes a band of rows. It multiplies them with the solution as far as that is
// known, and waits for the blocks before it only when it has caught up with them. The chain from
// band to band bounds the speed, so each posts its part to the next in packets, which need no
// fence.
#include "local/cuda/lower_system.cuh"
#include "local/cuda/packet.cuh"
#include "local/cuda/strided.cuh"
#include "local/cuda/warp.cuh"

namespace rubato::local::cuda {

namespace {

/// A warp takes so many lines of a tile: its columns or its rows, whichever are contiguous.
constexpr int lines = 8;

struct Board {
  int bands_started, bands_solved;
  /// Two serve in turn: a band can post only once the one before it has read.
  Packet parts[2][128];
};

template <class T>
struct Band {
  static constexpr int order = trsm_leaf_order(sizeof(T));
  static constexpr int warps = order / lines;
  static constexpr int sides = order / warp;
  static constexpr int words = order * sizeof(T) / 8;

  T squares[sides * (sides + 1) / 2][warp][warp];  ///< Of the tile on the diagonal.
  T sums[warps][order];
  alignas(16) T solved[order];  ///< First the part of the band before, and then its own.
  int number, bands_solved;

  __device__ unsigned long long& word(int k) {
    return reinterpret_cast<unsigned long long*>(solved)[k];
  }

  __device__ T& entry(int i, int j) {
    return squares[i / warp * (i / warp + 1) / 2 + j / warp][j % warp][i % warp];
  }
};

/// For the whole block: returns how many bands are solved, once that is more than `band_number`.
template <class T>
__device__ int await(int band_number, int& bands_solved, Band<T>& band) {
  __syncthreads();
  if (threadIdx.x == 0) {
    while (Counter(bands_solved).load(::cuda::memory_order_relaxed) <= band_number) continue;
    band.bands_solved = Counter(bands_solved).load(::cuda::memory_order_acquire);
  }
  __syncthreads();
  return band.bands_solved;
}

/// For the whole block: waits for the part of the band before it.
template <class T>
__device__ void receive(const Board& board, Band<T>& band) {
  const int sender = band.number - 1;
  if (threadIdx.x < Band<T>::words) {
    Packet seen;
    do {
      seen = board.parts[sender % 2][threadIdx.x].peek();
    } while (!seen.is_for(sender));
    band.word(threadIdx.x) = seen.bytes();
  }
  __syncthreads();
}

/// Leaves in `band.sums` the parts of the products of its rows with all of the earlier solution.
template <class T, bool by_rows>
__device__ void multiply(const Strided<T>& l, bool conjugate, const Strided<T>& x, Board& board,
                         Band<T>& band) {
  constexpr int order = Band<T>::order;
  constexpr int row_count = by_rows ? lines : Band<T>::sides;
  constexpr int col_count = by_rows ? Band<T>::sides : lines;
  const int lane = threadIdx.x % warp;
  const int mine = threadIdx.x / warp;
  const auto row_of = [&](int r) { return by_rows ? mine * lines + r : r * warp + lane; };
  const auto col_of = [&](int c) { return by_rows ? c * warp + lane : mine * lines + c; };
  const Index top = Index{band.number} * order;

  T sums[row_count] = {};
  for (int tile = 0, known = 0; tile < band.number; ++tile) {
    const Index left = Index{tile} * order;
    T held[row_count][col_count];
#pragma unroll
    for (int r = 0; r < row_count; ++r) {
      const Index i = min(top + row_of(r), l.rows - 1);
#pragma unroll
      for (int c = 0; c < col_count; ++c) held[r][c] = l(i, left + col_of(c));
    }
    const bool is_last = tile + 1 == band.number;
    if (is_last) {
      receive(board, band);
    } else if (tile >= known) {
      known = await(tile, board.bands_solved, band);
    }
#pragma unroll
    for (int c = 0; c < col_count; ++c) {
      const T solved = is_last ? band.solved[col_of(c)] : x(left + col_of(c), 0);
#pragma unroll
      for (int r = 0; r < row_count; ++r) sums[r] += conj_if(conjugate, held[r][c]) * solved;
    }
  }

#pragma unroll
  for (int r = 0; r < row_count; ++r) {
    band.sums[by_rows ? 0 : mine][row_of(r)] = by_rows ? sum_in_warp(sums[r]) : sums[r];
  }
}

/// Solves L x = b in place. Bands are numbered as their blocks start, so none waits for a block
/// that has yet to.
template <class T, bool by_rows>
__global__ void __launch_bounds__(Band<T>::warps* warp)
    substitute(Strided<T> l, bool conjugate, bool unit, Strided<T> x, Board* board) {
  extern __shared__ double2 shared[];
  Band<T>& band = *reinterpret_cast<Band<T>*>(shared);
  constexpr int order = Band<T>::order;
  const int me = threadIdx.x;
  if (me == 0) band.number = atomicAdd(&board->bands_started, 1);
  __syncthreads();
  const Index top = Index{band.number} * order;

#pragma unroll 8
  for (int k = me; k < order * order; k += Band<T>::warps * warp) {
    const int i = by_rows ? k / order : k % order;
    const int j = by_rows ? k % order : k / order;
    if (i > j) band.entry(i, j) = top + i < l.rows ? conj_if(conjugate, l(top + i, top + j)) : T(0);
  }
  const bool has_row = me < order && top + me < l.rows;
  const T reciprocal = has_row && !unit ? T(1) / conj_if(conjugate, l(top + me, top + me)) : T(1);
  T rest = has_row ? x(top + me, 0) : T(0);

  multiply<T, by_rows>(l, conjugate, x, *board, band);
  __syncthreads();
  if (has_row) {
#pragma unroll
    for (int part = 0; part < (by_rows ? 1 : Band<T>::warps); ++part) rest -= band.sums[part][me];
  }

  for (int first = 0; first < order; first += warp) {
    const int turn = me / warp - first / warp;
    T row[warp];
#pragma unroll
    for (int j = 0; j < warp; ++j) {
      if (turn >= 0 && me < order) row[j] = band.entry(me, first + j);
    }
    if (turn == 0) {
#pragma unroll
      for (int j = 0; j + 1 < warp; ++j) {
        const T solved = shuffled(rest * reciprocal, j);
        if (me > first + j) rest -= row[j] * solved;
      }
      band.solved[me] = rest * reciprocal;
      if (has_row) x(top + me, 0) = rest * reciprocal;
    }
    __syncthreads();
    if (turn <= 0 || me >= order) continue;
    T sums[4] = {};
#pragma unroll
    for (int j = 0; j < warp; ++j) sums[j % 4] += row[j] * band.solved[first + j];
    rest -= (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
  if (me < Band<T>::words) board->parts[band.number % 2][me].post(band.word(me), band.number);
  // Bands may get here out of order, so each counts only on top of the one before it.
  if (me + 1 < blockDim.x) return;
  while (Counter(board->bands_solved).load(::cuda::memory_order_acquire) < band.number) continue;
  Counter(board->bands_solved).store(band.number + 1, ::cuda::memory_order_release);
}

}  // namespace

Index substitution_scratch_bytes() { return sizeof(Board); }

void launch_substitution(cudaStream_t stream, const Trsm& op, void* scratch) {
  check(cudaMemsetAsync(scratch, 0, sizeof(Board), stream));
  launch_for(op.b.type, [&]<class T>(T) {
    const LowerSystem<T> system(op);
    const bool by_rows = op.a.transposed == (op.side == Side::left);
    const auto kernel = by_rows ? substitute<T, true> : substitute<T, false>;
    check(
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Band<T>)));
    kernel<<<ceil_div(op.a.rows, Band<T>::order), Band<T>::warps * warp, sizeof(Band<T>), stream>>>(
        system.l, op.a.conjugated, op.diag == Diag::unit, system.b, static_cast<Board*>(scratch));
  });
}

}  // namespace rubato::local::cuda
