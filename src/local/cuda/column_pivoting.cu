// Column norms and the steps of exact column pivoting on the GPU.
#include "local/cuda/pivot_candidate.cuh"
#include "local/ops/column_arithmetic.hpp"
#include "local/ops/householder.hpp"

namespace rubato::local::cuda {

namespace {

constexpr int threads = 256;
constexpr int most_threads = 1024;

unsigned blocks_to_cover(Index one, Index other) {
  return narrow(ceil_div(std::max({one, other, Index{1}}), threads));
}

/// A thread block takes `width` columns: 1 in a column-major matrix and 32 in a row-major one, so
/// that loads coalesce. Each thread sums some rows of one column in registers, and a tree reduction
/// in shared memory combines them. Blocks are independent.
template <class T, int width>
__global__ void __launch_bounds__(most_threads) sum_squares(Strided<T> a, SafeSquares* sums) {
  SafeSquares* partial = uninitialized_shared<SafeSquares[most_threads]>();
  const Index j = Index{blockIdx.x} * width + threadIdx.x % width;
  const Index rows = j < a.cols ? a.rows : 0;
  SafeSquares own;
#pragma unroll 4
  for (Index i = threadIdx.x / width; i < rows; i += blockDim.x / width) own.add(a(i, j));
  partial[threadIdx.x] = own;
  for (int half = blockDim.x / 2; half >= width; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x].merge(partial[threadIdx.x + half]);
  }
  if (threadIdx.x < width && j < a.cols) sums[j] = partial[threadIdx.x];
}

/// Runs as one thread block. The threads stride over the local columns, and `best_in_block` reduces
/// their best norms through shared memory.
__global__ void __launch_bounds__(most_threads)
    find_pivot_column(ColumnCandidate* candidates, int ranks, int own, Axis cols, Range eligible,
                      ColumnNorm* norms, int count, const SafeSquares* squares) {
  PivotCandidate* warp_best = uninitialized_shared<PivotCandidate[most_threads / warp]>();
  if (squares != nullptr) {
    for (int j = threadIdx.x; j < count; j += most_threads)
      norms[j].current = norms[j].computed = squares[j].root();
  }
  PivotCandidate best;
  bool is_unsafe = false;
#pragma unroll 4
  for (int j = threadIdx.x; j < count; j += most_threads) {
    const double norm = comparable_norm(norms[j].current);
    is_unsafe = is_unsafe || norm == ColumnNorm::unsafe;
    const PivotCandidate candidate{key_of(norm), j};
    if (norm >= 0 && j >= eligible.begin && j < eligible.end && candidate.beats(best))
      best = candidate;
  }
  is_unsafe = __syncthreads_or(is_unsafe) != 0;
  best = best_in_block(best, warp_best);
  const Index local = best.key < 0 ? 0 : best.position;
  const ColumnCandidate mine{best.key < 0 ? ColumnNorm::taken : __longlong_as_double(best.key),
                             static_cast<double>(cols.global(local)), static_cast<double>(local),
                             is_unsafe ? 1.0 : 0.0};
  for (int rank = threadIdx.x; rank < ranks; rank += most_threads)
    candidates[rank] = rank == own ? mine : ColumnCandidate{};
}

/// Thread i copies entry i of the pivot's column of A and of its row of F. Every thread finds the
/// pivot from the candidates itself, so there is no shared memory or synchronization.
template <class T>
__global__ void take_column(Index* chosen, const ColumnCandidate* candidates, Index ranks,
                            int own_rank, Strided<T> a, Strided<T> f, ColumnNorm* norms,
                            Strided<T> column, Strided<T> f_row) {
  const BestColumn winner(candidates, ranks);
  const Index own = winner.local_for(own_rank, a.cols);
  const auto scaling = unit_scaling_for<RealPart<T>>(winner.best.norm);
  const Index i = my_index();
  if (i < column.rows) column(i, 0) = own < 0 ? T(0) : a(i, own) * scaling;
  if (i < f_row.rows) f_row(i, 0) = own < 0 ? T(0) : f(own, i) * scaling;
  if (i > 0) return;
  if (own >= 0) norms[own].current = ColumnNorm::taken;
  *chosen = winner.chosen();
}

/// Thread i scales entry i of v, and computes F's entry and the new norm for local column i. Every
/// thread computes the reflector's scalars itself, so there is no shared memory or synchronization.
template <class T>
__global__ void reflect_column(T* scalars, const ColumnCandidate* candidates, Index ranks,
                               Strided<T> products, Strided<T> own_products, Strided<T> column,
                               bool has_diagonal, Strided<T> f, ColumnNorm* norms) {
  const BestColumn winner(candidates, ranks);
  if (winner.any_unsafe) return;
  const Reflector<T> h(own_products(0, 1), real_of(own_products(0, 0)));
  const Index i = my_index();
  if (i < column.rows) column(i, 0) = i == 0 && has_diagonal ? T(1) : column(i, 0) * h.scale;
  if (i < f.rows) {
    const T entry = products(i, 1);
    const T weight = f(i, 0) = h.weight(products(i, 0), entry);
    norms[i].downdate(entry - weight);
  }
  if (i > 0) return;
  scalars[0] = h.tau;
  scalars[1] = T(h.beta / unit_scaling_for<RealPart<T>>(winner.best.norm));
}

}  // namespace

void launch(cudaStream_t stream, const Squares& op) {
  launch_for(op.a.type, [&]<class T>(T) {
    const auto kernel = op.a.transposed ? sum_squares<T, warp> : sum_squares<T, 1>;
    const Index blocks = ceil_div(op.a.cols, op.a.transposed ? warp : 1);
    // Few long columns need large blocks to keep enough loads in flight.
    const bool is_long = op.a.rows >= 2 * most_threads && blocks <= 1024;
    kernel<<<blocks, is_long ? most_threads : threads, 0, stream>>>(Strided<T>(op.a),
                                                                    op.sums.as<SafeSquares>());
  });
}

void launch(cudaStream_t stream, const FindPivotColumn& op) {
  find_pivot_column<<<1, most_threads, 0, stream>>>(
      op.candidates.as<ColumnCandidate>(), narrow(op.candidates.cols), op.own, op.cols, op.eligible,
      op.norms.as<ColumnNorm>(), narrow(op.norms.cols), op.squares.as<SafeSquares>());
  check(cudaGetLastError());
}

void launch(cudaStream_t stream, const TakeColumn& op) {
  launch_for(op.a.type, [&]<class T>(T) {
    take_column<<<blocks_to_cover(op.column.rows, op.f_row.rows), threads, 0, stream>>>(
        op.chosen.as<Index>(), op.candidates.as<ColumnCandidate>(), op.candidates.cols, op.own,
        Strided<T>(op.a), Strided<T>(op.f), op.norms.as<ColumnNorm>(), Strided<T>(op.column),
        Strided<T>(op.f_row));
  });
}

void launch(cudaStream_t stream, const ReflectColumn& op) {
  launch_for(op.scalars.type, [&]<class T>(T) {
    reflect_column<<<blocks_to_cover(op.column.rows, op.f.rows), threads, 0, stream>>>(
        op.scalars.as<T>(), op.candidates.as<ColumnCandidate>(), op.candidates.cols,
        Strided<T>(op.products), Strided<T>(op.own_products), Strided<T>(op.column),
        op.has_diagonal, Strided<T>(op.f), op.norms.as<ColumnNorm>());
  });
}

}  // namespace rubato::local::cuda
