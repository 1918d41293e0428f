// Row interchanges.
#include "local/cuda/permute.cuh"

namespace rubato::local::cuda {

namespace {

/// Contiguous rows need a wider strip to fill their cache lines.
constexpr int threads_for_columns = 512;
constexpr int threads_for_rows = 1024;
constexpr int per_thread = 8;
static_assert(PermuteRows::most_rows <= threads_for_columns * per_thread);

/// Row i of B has the number ~i.
template <class T, bool rows_are_contiguous>
__global__ void __launch_bounds__(threads_for_rows)
    permute(Strip<per_thread> strip, const Index* from, const Index* to, int moves, Strided<T> a,
            Strided<T> b) {
  permute_strip(strip, from, to, moves, Index{blockIdx.x} * strip.width(), a.cols,
                rows_are_contiguous,
                [&](Index i, Index j) -> T& { return i >= 0 ? a(i, j) : b(~i, j); });
}

/// Each thread follows one row through all the swaps. A row that is named twice is moved twice, to
/// the same place.
__global__ void compose(const Index* pivots, int count, int first, bool forward, bool in_one_matrix,
                        Index* from, Index* to) {
  __shared__ int others[Interchange::batch];
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    others[i] = static_cast<int>(in_one_matrix ? pivots[i] - 1 : ~(pivots[i] - 1));
  }
  __syncthreads();
  const int move = blockIdx.x * blockDim.x + threadIdx.x;
  if (move >= 2 * count) return;
  int row = move < count ? first + move : others[move - count];
  from[move] = row;
#pragma unroll 8
  for (int turn = 0; turn < count; ++turn) {
    const int i = forward ? turn : count - 1 - turn;
    row = after_swap(row, first + i, others[i]);
  }
  to[move] = row;
}

template <class T>
__global__ void swap_entries(Strided<T> x, Strided<T> y) {
  const Index entry = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  const Index i = entry % x.rows;
  const Index j = entry / x.rows;
  if (j < x.cols) ::cuda::std::swap(x(i, j), y(i, j));
}

void launch_permute(cudaStream_t stream, const Block& a, const Block& b, const Index* from,
                    const Index* to, int moves) {
  launch_for(a.type, [&]<class T>(T) {
    const auto kernel = a.transposed ? permute<T, true> : permute<T, false>;
    const int threads = a.transposed ? threads_for_rows : threads_for_columns;
    const Strip<per_thread> strip(moves, threads);
    kernel<<<ceil_div(a.cols, strip.width()), threads, 0, stream>>>(strip, from, to, moves,
                                                                    Strided<T>(a), Strided<T>(b));
  });
}

}  // namespace

void launch(cudaStream_t stream, const PermuteRows& op) {
  launch_permute(stream, op.a, op.a, op.from_rows.as<Index>(), op.to_rows.as<Index>(),
                 narrow(op.to_rows.size()));
}

void launch(cudaStream_t stream, const Interchange& op) {
  constexpr int threads = 128;
  const int count = narrow(op.pivots.size());
  narrow(std::max(op.a.rows, op.b.rows));
  if (count == 0) return;
  Index* from = op.moves.as<Index>();
  Index* to = from + 2 * count;
  compose<<<ceil_div(2 * count, threads), threads, 0, stream>>>(
      op.pivots.as<Index>(), count, narrow(op.first), op.order == Order::forward,
      op.a.data == op.b.data, from, to);
  launch_permute(stream, op.a, op.b, from, to, 2 * count);
}

void launch(cudaStream_t stream, const Swap& op) {
  if (op.x.transposed) return launch(stream, Swap{op.x.t(), op.y.t()});
  constexpr int threads = 256;
  launch_for(op.x.type, [&]<class T>(T) {
    swap_entries<<<ceil_div(op.x.size(), threads), threads, 0, stream>>>(Strided<T>(op.x),
                                                                         Strided<T>(op.y));
  });
}

}  // namespace rubato::local::cuda
