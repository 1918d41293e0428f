// Moving rows in place: a thread block lifts all the entries that move in a few columns into its
// registers, and puts them down again.
#pragma once

#include "local/cuda/strided.cuh"

namespace rubato::local::cuda {

/// How a block's registers are dealt to a strip of columns.
template <int per_thread>
struct Strip {
  int move_bits = 0;    ///< There is room for 2^move_bits moves,
  int column_bits = 0;  ///< in 2^column_bits columns.

  __host__ __device__ Strip(int moves, int threads) {
    while (1 << move_bits < moves) ++move_bits;
    while (2 << (move_bits + column_bits) <= threads * per_thread) ++column_bits;
  }

  __host__ __device__ int width() const { return 1 << column_bits; }
};

/// For all threads of a block. `row(number, j)` is an entry, in rows that may be numbered anyhow.
template <int per_thread, class Number, class Row>
__device__ void permute_strip(Strip<per_thread> strip, const Number* from, const Number* to,
                              int moves, Index first_column, Index cols, bool rows_are_contiguous,
                              Row row) {
  using T = std::remove_reference_t<decltype(row(0, 0))>;
  T held[per_thread];
  const auto for_each_entry = [&](const Number* numbers, auto visit) {
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
      const int entry = k * blockDim.x + threadIdx.x;
      const int inner = rows_are_contiguous ? strip.column_bits : strip.move_bits;
      const int fast = entry & ((1 << inner) - 1);
      const int move = rows_are_contiguous ? entry >> inner : fast;
      const Index j = first_column + (rows_are_contiguous ? fast : entry >> inner);
      if (move < moves && j < cols) visit(row(numbers[move], j), held[k]);
    }
  };
  for_each_entry(from, [](const T& entry, T& value) { value = entry; });
  __syncthreads();
  for_each_entry(to, [](T& entry, const T& value) { entry = value; });
}

/// Where a row is after swapping it, if it is one of the two.
__device__ inline int after_swap(int row, int one, int other) {
  return row == one ? other : row == other ? one : row;
}

}  // namespace rubato::local::cuda
