// The kernels of an emulated product that evaluate its guard, and rebuild it from its residues.
#include <cub/block/block_reduce.cuh>

#include "local/cuda/residue_layout.hpp"
#include "local/cuda/strided.cuh"

namespace rubato::local::cuda {
namespace {

constexpr int guard_threads = 1024;
constexpr int threads = residue_tile;

__device__ double smallest_cosine(const RowScaling* rows, int count) {
  double least = 1;
#pragma unroll 4
  for (int i = threadIdx.x; i < count; i += guard_threads) least = fmin(least, rows[i].cosine);
  __syncthreads();
  return cub::BlockReduce<double, guard_threads>().Reduce(
      least, [](double x, double y) { return fmin(x, y); });
}

/// It runs as one thread block.
__global__ void guard(const RowScaling* left, int m, const RowScaling* right, int n,
                      Verdict* verdict) {
  const double left_cosine = smallest_cosine(left, m);
  const double right_cosine = smallest_cosine(right, n);
  if (threadIdx.x == 0) verdict->judge_angles(left_cosine, right_cosine);
}

/// A thread takes one word. The sums of signed residues lie within 2^27 of zero.
template <Int8Product product>
__global__ void take_sums(const __grid_constant__ ProductPlanes planes, int plane, int first_column,
                          const int* sums) {
  const int i = my_index();
  const unsigned multiple = product == Int8Product::residues ? planes.moduli[plane].p << 22 : 0;
  planes.take<product>(plane, i, first_column / word_entries + blockIdx.y, [&](int e) {
    return sums[Index{column_in(blockIdx.y, e)} * planes.rows + i] + multiple;
  });
}

/// A thread takes one word of each plane, and so eight entries of a row. It issues all its loads
/// before any arithmetic. Blocks are independent.
template <class T>
__global__ void __launch_bounds__(threads)
    rebuild(const __grid_constant__ ProductPlanes planes, const RowScaling* __restrict__ left,
            const RowScaling* __restrict__ right, EntryUpdate<T> update, Strided<T> c,
            double multiplications) {
  if (planes.verdict->is_native != 0) return;
  const int i = my_index();
  if (i == 0 && blockIdx.y == 0) planes.verdict->emulated_multiplications += multiplications;
  const auto is_written = [&](int j) { return j < c.cols && update.covers(i, j); };
  bool has_work = false;
#pragma unroll
  for (int e = 0; e < word_entries; ++e) has_work |= is_written(column_in(blockIdx.y, e));
  if (i >= c.rows || !has_work) return;

  Word words[ResidueSystem<T>::planes];
#pragma unroll
  for (int plane = 0; plane < ResidueSystem<T>::planes; ++plane)
    words[plane] = __ldcs(&planes.word(plane, i, blockIdx.y));
  T entries[word_entries];
#pragma unroll
  for (int e = 0; e < word_entries; ++e) {
    const int j = column_in(blockIdx.y, e);
    entries[e] = is_written(j) && update.reads_c() ? c(i, j) : T(0);
  }
  const double left_unit = left[i].unit;
#pragma unroll
  for (int e = 0; e < word_entries; ++e) {
    const int j = column_in(blockIdx.y, e);
    const auto residue = [&](int plane) { return static_cast<int>(words[plane] >> 8 * e & 255); };
    if (is_written(j)) c(i, j) = update(entries[e], i == j, residue, left_unit, right[j].unit);
  }
}

}  // namespace

void launch_guard(cudaStream_t stream, const ResidueGemm& op) {
  guard<<<1, guard_threads, 0, stream>>>(op.left.scalings.as<RowScaling>(), op.c.rows,
                                         op.right.scalings.as<RowScaling>(), op.c.cols,
                                         op.verdict.as<Verdict>());
  check(cudaGetLastError());
}

void launch_take_sums(cudaStream_t stream, const ProductPlanes& planes, Int8Product product,
                      int plane, Range columns, const int* sums) {
  const dim3 grid(planes.rows / threads, columns.size() / word_entries);
  const auto kernel = product == Int8Product::residues ? take_sums<Int8Product::residues>
                                                       : take_sums<Int8Product::magnitudes>;
  kernel<<<grid, threads, 0, stream>>>(planes, plane, columns.begin, sums);
  check(cudaGetLastError());
}

void launch_rebuild(cudaStream_t stream, const ResidueGemm& op) {
  const ProductPlanes planes(op);
  launch_for(op.c.type, [&]<class T>(T) {
    rebuild<<<dim3(planes.rows / threads, planes.cols / word_entries), threads, 0, stream>>>(
        planes, op.left.scalings.as<RowScaling>(), op.right.scalings.as<RowScaling>(),
        EntryUpdate<T>(op), Strided<T>(op.c), op.multiplications());
  });
}

}  // namespace rubato::local::cuda
