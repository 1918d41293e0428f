// Sums and dot products of matrices on the GPU.
#include "local/cuda/strided.cuh"

namespace rubato::local::cuda {

namespace {

constexpr int threads = 256;

using Sum = OnDevice<Number>;

/// Runs on a grid from `grid_over`. A thread takes one row of a few adjacent columns, so it uses
/// whole sectors of a transposed A too.
template <class T>
__global__ void add(T alpha, Strided<T> a, bool conjugate, T beta, Strided<T> b, Part part) {
  const Index i = my_index();
  for (Index first = Index{blockIdx.y} * columns_per_block; first < b.cols;
       first += Index{gridDim.y} * columns_per_block) {
    for (Index j = first; j < min(first + columns_per_block, b.cols); ++j) {
      const RowSpan span(part, j, b.rows);
      if (i >= span.begin && i < span.end) add_entry(alpha, conjugate, a(i, j), beta, b(i, j));
    }
  }
}

/// A thread block takes one column, and adds its threads' sums by a tree in shared memory.
template <class T>
__global__ void dot_columns(Strided<T> a, bool conjugate_a, Strided<T> b, bool conjugate_b,
                            Sum* dots) {
  auto& sums = uninitialized_shared<Sum[threads]>();
  const Index j = blockIdx.x;
  Sum sum = 0;
  for (Index i = threadIdx.x; i < a.rows; i += threads)
    sum += Sum(conj_if(conjugate_a, a(i, j))) * Sum(conj_if(conjugate_b, b(i, j)));
  sums[threadIdx.x] = sum;
  for (int half = threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (threadIdx.x == 0) dots[j] = sums[0];
}

template <class T>
T coefficient(Number value) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value.real());
  } else {
    return T(value.real(), value.imag());
  }
}

}  // namespace

void launch(cudaStream_t stream, const Add& op) {
  launch_for(op.b.type, [&]<class T>(T) {
    add<<<grid_over(op.b.rows, op.b.cols, threads), threads, 0, stream>>>(
        coefficient<T>(op.alpha), Strided<T>(op.a), op.a.conjugated, coefficient<T>(op.beta),
        Strided<T>(op.b), op.part);
  });
}

void launch(cudaStream_t stream, const DotColumns& op) {
  launch_for(op.a.type, [&]<class T>(T) {
    dot_columns<<<op.a.cols, threads, 0, stream>>>(
        Strided<T>(op.a), op.a.conjugated, Strided<T>(op.b), op.b.conjugated, op.dots.as<Sum>());
  });
}

}  // namespace rubato::local::cuda
