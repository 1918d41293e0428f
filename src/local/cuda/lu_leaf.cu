// Partial pivoting on a few columns of a tall panel, in one kernel on few multiprocessors.
//
// The columns stay in registers. Rows are not swapped there: each remembers the position that the
// swaps so far have given it, and is written to that position at the end.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "local/cuda/strided.cuh"

namespace rubato::local::cuda {

namespace {

constexpr int width = lu_leaf_width;
constexpr int threads = 512;
constexpr int warp = 32;
constexpr int most_blocks = 64;
constexpr unsigned whole_warp = 0xFFFFFFFF;
static_assert(2 * width <= warp, "a warp moves all the rows that a leaf's swaps involve");

constexpr int rows_per_thread(Index scalar_bytes) { return scalar_bytes > 8 ? 1 : 2; }

/// A bid to be the pivot. A larger key wins, and then the earlier position, as in LAPACK.
struct Bid {
  long long key;  ///< The bits of a magnitude, which order as it does.
  int position;

  __device__ bool beats(const Bid& other) const {
    return key > other.key || (key == other.key && position < other.position);
  }
};

__device__ Bid no_bid() { return {-1, INT_MAX}; }

template <class T>
struct Candidate {
  Bid bid;
  T row[width];
};

/// LAPACK's measure of size. NaN wins, so that it ends up on the diagonal.
template <class T>
__device__ long long key_of(T value) {
  const double key = fabs(real_part(value)) + fabs(static_cast<double>(::cuda::std::imag(value)));
  return __double_as_longlong(isnan(key) ? INFINITY : key);
}

/// The hardware reduces 32 bits at a time.
__device__ Bid best_in_warp(Bid bid) {
  namespace cg = cooperative_groups;
  const auto lanes = cg::tiled_partition<warp>(cg::this_thread_block());
  const int high = cg::reduce(lanes, static_cast<int>(bid.key >> 32), cg::greater<int>());
  const unsigned low = cg::reduce(
      lanes, bid.key >> 32 == high ? static_cast<unsigned>(bid.key) : 0U, cg::greater<unsigned>());
  const long long key = static_cast<long long>(high) << 32 | low;
  return {key, cg::reduce(lanes, bid.key == key ? bid.position : INT_MAX, cg::less<int>())};
}

/// Gives the panel's other columns the leaf's swaps. Each lane follows one row through all of them.
template <class T>
__device__ void swap_other_columns(const Strided<T>& a, int first, int count, const int* chosen) {
  const int lane = threadIdx.x % warp;
  const int from = lane % width >= count ? -1 : lane < width ? lane : chosen[lane - width];
  int to = from;
  for (int j = 0; j < count; ++j) to = to == j ? chosen[j] : to == chosen[j] ? j : to;
  const int warps = gridDim.x * threads / warp;
  for (Index col = (blockIdx.x * threads + threadIdx.x) / warp; col < a.cols; col += warps) {
    const bool moves = to != from && (col < first || col >= first + count);
    // A row that two lanes follow is moved by the first of them.
    const bool is_mine = __ffs(__match_any_sync(whole_warp, from)) - 1 == lane;
    const T value = moves && is_mine ? a(from, col) : T(0);
    __syncwarp();
    if (moves && is_mine) a(to, col) = value;
  }
}

/// `a` is the panel from row `first` down, and the leaf is its columns [first, first + count).
template <class T>
__global__ void __launch_bounds__(threads)
    factor_leaf(Strided<T> a, int first, int count, Index* pivots, Candidate<T>* board) {
  constexpr int rows = rows_per_thread(sizeof(T));
  __shared__ Bid warp_bids[threads / warp];
  constexpr int words = sizeof(Candidate<T>) / sizeof(double);
  __shared__ alignas(Candidate<T>) double seen_words[most_blocks * words];
  const auto* seen = reinterpret_cast<const Candidate<T>*>(seen_words);
  __shared__ int chosen[width];
  const int me = threadIdx.x;
  const int lane = me % warp;
  const int blocks = gridDim.x;

  T x[rows][width];
  int position[rows];  // -1 past the end of the panel.
#pragma unroll
  for (int r = 0; r < rows; ++r) {
    const int row = (blockIdx.x * rows + r) * threads + me;
    position[r] = row < a.rows ? row : -1;
#pragma unroll
    for (int k = 0; k < width; ++k) x[r][k] = row < a.rows && k < count ? a(row, first + k) : T(0);
  }

  // Each round turns the registers by one column, so that the current one is always the first.
  // Unrolling instead would run every instruction once, from a cold cache.
  const auto turn = [&] {
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      const T done = x[r][0];
#pragma unroll
      for (int k = 1; k < width; ++k) x[r][k - 1] = x[r][k];
      x[r][width - 1] = done;
    }
  };
#pragma unroll 1
  for (int j = 0; j < width; ++j, turn()) {
    if (j >= count) continue;
    Bid bid = no_bid();
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      const Bid own{key_of(x[r][0]), position[r]};
      if (position[r] >= j && own.beats(bid)) bid = own;
    }
    bid = best_in_warp(bid);
    if (lane == 0) warp_bids[me / warp] = bid;
    __syncthreads();
    bid = best_in_warp(lane < threads / warp ? warp_bids[lane] : no_bid());

    // Two boards in turn, so that one barrier for each column is enough.
    Candidate<T>* posted = board + j % 2 * most_blocks;
    if (me == 0) posted[blockIdx.x].bid = bid;
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      if (position[r] != bid.position) continue;
#pragma unroll
      for (int k = 0; k < width; ++k) posted[blockIdx.x].row[k] = x[r][k];
    }
    cooperative_groups::this_grid().sync();

    // All candidates at once: fetching the winner's row after its bid would be a second trip.
    for (int word = me; word < blocks * words; word += threads) {
      seen_words[word] = __ldcg(reinterpret_cast<const double*>(posted) + word);
    }
    __syncthreads();
    int block = lane;
    if (lane + warp < blocks && seen[lane + warp].bid.beats(seen[lane].bid)) block += warp;
    const Bid local = block < blocks ? seen[block].bid : no_bid();
    bid = best_in_warp(local);
    const int holder = __ffs(__ballot_sync(whole_warp, local.position == bid.position)) - 1;
    const T* pivot_row = seen[__shfl_sync(whole_warp, block, holder)].row;
    if (me == 0) chosen[j] = bid.position;

#pragma unroll
    for (int r = 0; r < rows; ++r) {
      position[r] = position[r] == bid.position ? j : position[r] == j ? bid.position : position[r];
      if (position[r] <= j || bid.key == 0) continue;
      x[r][0] /= pivot_row[0];
#pragma unroll
      for (int k = 1; k < width; ++k) {
        if (j + k < width) x[r][k] -= x[r][0] * pivot_row[k];
      }
    }
  }

#pragma unroll
  for (int r = 0; r < rows; ++r) {
#pragma unroll
    for (int k = 0; k < width; ++k) {
      if (position[r] >= 0 && k < count) a(position[r], first + k) = x[r][k];
    }
  }
  __syncthreads();
  if (blockIdx.x == 0 && me < count) pivots[first + me] = first + chosen[me] + 1;
  swap_other_columns(a, first, count, chosen);
}

}  // namespace

Index lu_leaf_blocks(const Block& panel) {
  const Index blocks = ceil_div(panel.rows, threads * rows_per_thread(size_of(panel.type)));
  return blocks <= most_blocks ? blocks : 0;
}

Index lu_leaf_scratch_bytes() {
  return 2 * most_blocks * sizeof(Candidate<OnDevice<std::complex<double>>>);
}

void launch_lu_leaf(cudaStream_t stream, const Getrf& op, Index first_column, Index columns) {
  launch_for(op.a.type, [&]<class T>(T) {
    const Block rows = op.a.rows_from(first_column);
    Strided<T> a(rows);
    int first = narrow(first_column);
    int count = narrow(columns);
    Index* pivots = op.pivots.as<Index>();
    void* board = op.scratch.data;
    void* arguments[] = {&a, &first, &count, &pivots, &board};
    check(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(factor_leaf<T>), lu_leaf_blocks(rows),
                                      threads, arguments, 0, stream));
  });
}

}  // namespace rubato::local::cuda
