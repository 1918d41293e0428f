// Row interchanges on the GPU. One kernel composes them into a permutation, and another applies it.
//
// In a column-major matrix the scattered writes take most of the time. They are fastest in address
// order and as whole 32-byte sectors. The permutation therefore lists whole sectors in order,
// including their rows that do not move. For a matrix of few rows, it lists each sector once.
#include "local/cuda/strided.cuh"

namespace rubato::local::cuda {

namespace {

constexpr int threads = 1024;
constexpr int sector_bytes = 32;
constexpr int tile_bytes = 64 << 10;

/// Numbers the rows of A and B in one sequence. Those of B start at `b_begin`, which is 0 if
/// B is A.
struct Numbering {
  int sector_rows;  ///< The number of rows in a sector.
  int a_rows, b_begin, b_rows;

  /// Returns the last row of the matrix, A or B, that contains `row`.
  __device__ int last_row_of_matrix(int row) const {
    return row < b_begin ? a_rows - 1 : b_begin + b_rows - 1;
  }
};

/// Row `rows[i]` receives the old row `rows[sources[i]]`. A row may be listed more than once.
struct Permutation {
  int* rows;
  int* sources;
  int size;
  bool has_all_rows;
};

/// A thread takes one entry of the permutation. It follows its row backwards through all the swaps
/// to find the source, and finds the sorted positions of both by counting smaller sectors. Every
/// block keeps its own copy of the pivots and sectors in shared memory, so blocks are independent.
__global__ void compose(const Index* pivots, int count, int first, bool forward,
                        Numbering numbering, Permutation permutation) {
  __shared__ int others[Interchange::batch];
  __shared__ int sectors[2 * Interchange::batch + 1];
  const int sector_rows = numbering.sector_rows;
  const int sector_count = permutation.size / sector_rows;
  for (int i = threadIdx.x; i < max(count, sector_count); i += blockDim.x) {
    if (i < count) others[i] = numbering.b_begin + static_cast<int>(pivots[i]) - 1;
    const int swapped = i < count ? others[i] / sector_rows : first / sector_rows + i - count;
    sectors[i] = permutation.has_all_rows ? i : swapped;
  }
  __syncthreads();
  const int entry = blockIdx.x * blockDim.x + threadIdx.x;
  if (entry >= permutation.size) return;
  const int listed = entry / sector_rows;
  const int sector = sectors[listed];
  const int row = min(sector * sector_rows + entry % sector_rows,
                      numbering.last_row_of_matrix(sector * sector_rows));

  int source = row;
#pragma unroll 8
  for (int step = 0; step < count; ++step) {
    const int i = forward ? count - 1 - step : step;
    source = after_swap(source, first + i, others[i]);
  }
  const int source_sector = source / sector_rows;
  int before_row = 0;
  int before_source = 0;
#pragma unroll 8
  for (int i = 0; i < sector_count; ++i) {
    before_row += sectors[i] < sector + (i < listed);
    before_source += sectors[i] < source_sector;
  }
  const int place = before_row * sector_rows + entry % sector_rows;
  permutation.rows[place] = row;
  permutation.sources[place] = before_source * sector_rows + source % sector_rows;
}

/// A thread block takes 2^width_bits columns. It loads all their listed rows into shared memory,
/// and after a barrier writes them back permuted. Consecutive threads take consecutive addresses.
/// Blocks are independent.
template <class T>
__global__ void __launch_bounds__(threads, 2)
    permute(Permutation permutation, int width_bits, Strided<T> a, Strided<T> b, int b_begin) {
  extern __shared__ double2 shared[];
  const bool by_rows = a.row_stride != 1;
  const int ways = threads >> width_bits;  // This many threads share a column.
  const int way = by_rows ? threadIdx.x >> width_bits : threadIdx.x & (ways - 1);
  const int offset = by_rows ? threadIdx.x & ((1 << width_bits) - 1) : threadIdx.x / ways;
  const Index j = (Index{blockIdx.x} << width_bits) + offset;
  const int count = j < a.cols ? permutation.size : 0;
  T* column = reinterpret_cast<T*>(shared) + (by_rows ? offset : offset * permutation.size);
  const auto in_tile = [&](int i) -> T& { return column[by_rows ? i << width_bits : i]; };
  const auto in_matrix = [&](int i) -> T& {
    const int row = __ldg(&permutation.rows[i]);
    return row < b_begin ? a(row, j) : b(row - b_begin, j);
  };

  constexpr int depth = sizeof(T) > 8 ? 3 : 5;  // The number of loads in flight per thread.
  for (int start = way; start < count; start += depth * ways) {
    T values[depth];
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      if (start + k * ways < count) values[k] = in_matrix(start + k * ways);
    }
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      if (start + k * ways < count) in_tile(start + k * ways) = values[k];
    }
  }
  __syncthreads();
#pragma unroll 2
  for (int i = way; i < count; i += ways) in_matrix(i) = in_tile(__ldg(&permutation.sources[i]));
}

/// A thread swaps one pair of entries.
template <class T>
__global__ void swap_entries(Strided<T> x, Strided<T> y) {
  const Index entry = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  const Index i = entry % x.rows;
  const Index j = entry / x.rows;
  if (j < x.cols) ::cuda::std::swap(x(i, j), y(i, j));
}

}  // namespace

void launch(cudaStream_t stream, const Interchange& op) {
  const int count = narrow(op.pivots.size());
  if (count == 0) return;
  const int first = narrow(op.first);
  const int size = narrow(size_of(op.a.type));
  const int sector_rows = op.a.transposed ? 1 : sector_bytes / size;
  const Index b_begin = op.a.data == op.b.data ? 0 : ceil_div(op.a.rows, sector_rows) * sector_rows;
  // This throws if the row numbers do not fit the kernels' ints.
  narrow(b_begin + op.b.rows + sector_rows);
  const Numbering numbering{sector_rows, narrow(op.a.rows), narrow(b_begin), narrow(op.b.rows)};
  const int swapped_sectors = count + (first + count - 1) / sector_rows - first / sector_rows + 1;
  const int all_sectors = narrow(ceil_div(b_begin + op.b.rows, sector_rows));
  const int listed = sector_rows * std::min(swapped_sectors, all_sectors);
  const Permutation permutation{op.moves.as<int>(), op.moves.as<int>() + listed, listed,
                                all_sectors <= swapped_sectors};

  constexpr int compose_threads = 128;
  compose<<<ceil_div(listed, compose_threads), compose_threads, 0, stream>>>(
      op.pivots.as<Index>(), count, first, op.order == Order::forward, numbering, permutation);

  // Contiguous rows need a wide strip to coalesce, and a short list needs one to
  // occupy all threads.
  const int capacity = op.a.transposed ? tile_bytes / size : 4 * threads;
  int width_bits = 0;
  while (listed << (width_bits + 1) <= std::min(capacity, tile_bytes / size) &&
         1 << width_bits < (op.a.transposed ? warp : threads / sector_rows))
    ++width_bits;
  launch_for(op.a.type, [&]<class T>(T) {
    check(
        cudaFuncSetAttribute(permute<T>, cudaFuncAttributeMaxDynamicSharedMemorySize, tile_bytes));
    permute<<<ceil_div(op.a.cols, 1 << width_bits), threads, size * listed << width_bits, stream>>>(
        permutation, width_bits, Strided<T>(op.a), Strided<T>(op.b), numbering.b_begin);
  });
}

void launch(cudaStream_t stream, const Swap& op) {
  if (op.x.transposed) return launch(stream, Swap{op.x.t(), op.y.t()});
  constexpr int swap_threads = 256;
  launch_for(op.x.type, [&]<class T>(T) {
    swap_entries<<<ceil_div(op.x.size(), swap_threads), swap_threads, 0, stream>>>(
        Strided<T>(op.x), Strided<T>(op.y));
  });
}

}  // namespace rubato::local::cuda
