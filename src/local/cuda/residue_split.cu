// The kernels that balance, scale and split the operands of an emulated product.
#include "local/cuda/residue_layout.hpp"
#include "local/cuda/strided.cuh"

namespace rubato::local::cuda {
namespace {

constexpr int threads = 256;

__device__ double sum_over_warp(double value) {
  for (int bit = 1; bit < warp; bit *= 2) value += __shfl_xor_sync(whole_warp, value, bit);
  return value;
}

/// A warp takes one column of A and of B.
template <class T>
__global__ void balance_columns(Strided<T> a, Strided<T> b, ColumnBalance* a_balance,
                                ColumnBalance* b_balance) {
  const Index k = my_index() / warp;
  if (k >= a.cols) return;
  const auto mean_of = [&](const Strided<T>& x) {
    ExponentMean mean;
#pragma unroll
    for (int n = 0; n < ExponentMean::sample_size; n += warp)
      mean.add(x, x.rows, n + threadIdx.x % warp, k);
    return ExponentMean{sum_over_warp(mean.sum), sum_over_warp(mean.count)};
  };
  const ExponentMean of_a = mean_of(a);
  const ExponentMean of_b = mean_of(b);
  if (threadIdx.x % warp == 0) a_balance[k] = balance_of(of_a, of_b);
  if (threadIdx.x % warp == 1) b_balance[k] = balance_of(of_b, of_a);
}

constexpr int block_rows = 16;
constexpr int block_columns = 512;
constexpr int warp_rows = 8;
constexpr int lanes_across = warp / warp_rows;
constexpr int warps_across = threads / warp / (block_rows / warp_rows);

/// A thread's part of A, in both of the kernels below. A thread block takes 16 x 512 entries, and
/// blocks are independent. A warp takes 8 x 32 at a time, with four lanes for each row, so that it
/// reads whole sectors whichever way A is stored. The eight entries of a lane make up one word.
/// That permutes the columns, but alike in both operands.
template <class T, bool has_balance>
struct RowPart {
  Strided<T> a;
  const ColumnBalance* balance;
  int row = threadIdx.x / warp / warps_across * warp_rows + threadIdx.x % warp_rows;
  int warp_column = threadIdx.x / warp % warps_across;
  int i = blockIdx.x * block_rows + row;

  /// Calls `visit(k, entries, balance_of)` for each word, where k is the word's place in the row.
  template <class Visit>
  __device__ void for_each_word(int slice, int depth, Visit visit) const {
    const int lane_column = threadIdx.x % warp / warp_rows;
    const int end = i < a.rows ? min(depth, (slice + 1) * block_columns) : 0;
    const int width = a.cols;
    for (int k = slice * block_columns + warp_column * warp; k < end; k += warps_across * warp) {
      const auto column = [&](int e) { return k + e * lanes_across + lane_column; };
      T entries[word_entries];
#pragma unroll
      for (int e = 0; e < word_entries; ++e)
        entries[e] = column(e) < width ? a(i, column(e)) : T(0);
      visit(k + lane_column * word_entries, entries, [&](int e) {
        return has_balance && column(e) < width ? balance[column(e)] : ColumnBalance{};
      });
    }
  }
};

/// Stores the sums over each slice of 512 columns in a column of `partial_sums`.
template <class T, bool has_balance>
__global__ void __launch_bounds__(threads)
    measure_rows(Strided<T> a, const ColumnBalance* balance, RowSums* partial_sums) {
  const RowPart<T, has_balance> part{a, balance};
  RowSums sums;
  part.for_each_word(blockIdx.y, a.cols, [&](int /*k*/, const T* entries, auto balance_of) {
#pragma unroll
    for (int e = 0; e < word_entries; ++e) sums.add(entries[e], balance_of(e));
  });
  constexpr int threads_across = threads / block_rows;
  auto& of_threads = uninitialized_shared<RowSums[threads_across][block_rows]>();
  of_threads[part.warp_column * lanes_across + threadIdx.x % warp / warp_rows][part.row] = sums;
  __syncthreads();
  const Index i = blockIdx.x * block_rows + threadIdx.x;
  if (threadIdx.x >= block_rows || i >= a.rows) return;
  RowSums total;
  for (const RowSums* of_rows : of_threads) total = total + of_rows[threadIdx.x];
  partial_sums[blockIdx.y * a.rows + i] = total;
}

template <class T>
__global__ void scale_rows(const RowSums* partial_sums, int rows, int slices, bool has_balance,
                           RowScaling* scalings) {
  const Index i = my_index();
  if (i >= rows) return;
  RowSums total;
#pragma unroll 4
  for (int slice = 0; slice < slices; ++slice) total = total + partial_sums[slice * rows + i];
  scalings[i] = total.scaling<T>(has_balance);
}

template <class T, Int8Kernel kernel, bool has_balance>
__global__ void __launch_bounds__(threads)
    split_rows(Strided<T> a, const ColumnBalance* balance, const RowScaling* scalings,
               Strided<std::uint8_t> planes, int depth) {
  const RowPart<T, has_balance> part{a, balance};
  if (part.i >= a.rows) return;
  const double scale = scalings[part.i].scale();
  const double magnitude_scale = scalings[part.i].magnitude_scale(a.cols);
  constexpr int last = ResidueSystem<T>::planes - (has_balance ? 0 : 1);
  // Start from the last slice, which is the likeliest to be still in the cache.
  const int slice = gridDim.y - 1 - blockIdx.y;
  part.for_each_word(slice, depth, [&](int k, const T* entries, auto balance_of) {
    unsigned halves[last + 1][2] = {};
#pragma unroll
    for (int e = 0; e < word_entries; ++e) {
      to_residues(entries[e], scale * balance_of(e).power,
                  [&](int plane, unsigned residue, unsigned p) {
                    if (kernel == Int8Kernel::cublas && residue > 127) residue += 256 - p;
                    halves[plane][e / 4] += residue << e % 4 * 8;
                  });
      if constexpr (has_balance)
        halves[last][e / 4] += magnitude_of(entries[e], magnitude_scale * balance_of(e).power)
                               << e % 4 * 8;
    }
    std::uint8_t* word = planes.data + offset_in_plane<kernel>(part.i, k, depth);
#pragma unroll
    for (int plane = 0; plane <= last; ++plane, word += planes.col_stride)
      *reinterpret_cast<uint2*>(word) = {halves[plane][0], halves[plane][1]};
  });
}

template <class T, bool has_balance>
void launch_split(cudaStream_t stream, const SplitResidues& op, Int8Kernel kernel) {
  const Strided<T> a(op.a);
  const auto* balance = op.balance.as<ColumnBalance>();
  auto* partial_sums = op.spare.as<RowSums>();
  auto* scalings = op.to.scalings.as<RowScaling>();
  const dim3 grid(ceil_div(a.rows, block_rows), ceil_div(op.to.depth, block_columns));
  measure_rows<T, has_balance><<<grid, threads, 0, stream>>>(a, balance, partial_sums);
  scale_rows<T><<<ceil_div(a.rows, warp), warp, 0, stream>>>(partial_sums, a.rows, grid.y,
                                                             has_balance, scalings);
  const auto split = kernel == Int8Kernel::wgmma ? split_rows<T, Int8Kernel::wgmma, has_balance>
                                                 : split_rows<T, Int8Kernel::cublas, has_balance>;
  split<<<grid, threads, 0, stream>>>(a, balance, scalings, Strided<std::uint8_t>(op.to.planes),
                                      op.to.depth);
}

}  // namespace

void launch(cudaStream_t stream, const BalanceColumns& op) {
  launch_for(op.a.type, [&]<class T>(T) {
    balance_columns<<<ceil_div(op.a.cols * warp, threads), threads, 0, stream>>>(
        Strided<T>(op.a), Strided<T>(op.b), op.a_balance.as<ColumnBalance>(),
        op.b_balance.as<ColumnBalance>());
  });
}

void launch(cudaStream_t stream, const SplitResidues& op, Int8Kernel kernel) {
  launch_for(op.a.type, [&]<class T>(T) {
    if (op.balance.empty()) return launch_split<T, false>(stream, op, kernel);
    launch_split<T, true>(stream, op, kernel);
  });
}

}  // namespace rubato::local::cuda
