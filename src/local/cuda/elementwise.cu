// Copies, fills, row moves, scaling and column reductions on the GPU.
//
// Consecutive threads take consecutive addresses, so that accesses coalesce. Unless its comment
// says otherwise, a kernel runs on a grid from `grid_over`: a thread takes one row and `depth`
// columns at a time in registers, with no shared memory. Thread blocks are independent
// in every kernel.
#include "local/cuda/strided.cuh"

namespace rubato::local::cuda {

namespace {

constexpr int threads = 256;
constexpr int most_threads = 1024;
constexpr int warps = threads / warp;

/// Each thread takes this many columns, to have several loads in flight.
constexpr int depth = columns_per_block;

/// Calls store(j, load(j)) for this thread's columns. It issues `depth` loads before their stores.
template <class Load, class Store>
__device__ void for_my_columns(Index cols, Load load, Store store) {
  for (Index first = Index{blockIdx.y} * depth; first < cols; first += Index{gridDim.y} * depth) {
    decltype(load(first)) values[depth];
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      if (first + k < cols) values[k] = load(first + k);
    }
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      if (first + k < cols) store(first + k, values[k]);
    }
  }
}

template <class T>
__global__ void copy(Strided<T> from, Strided<T> to, bool conjugate) {
  const Index i = my_index();
  if (i >= to.rows) return;
  for_my_columns(
      to.cols, [&](Index j) { return from(i, j); },
      [&](Index j, T value) { to(i, j) = conj_if(conjugate, value); });
}

template <class T, class Low>
__global__ void demote(Strided<T> from, const double* row_scales, const double* col_scales,
                       Strided<Low> to) {
  const Index i = my_index();
  if (i >= to.rows) return;
  const double row_scale = row_scales[i];
  for_my_columns(
      to.cols, [&](Index j) { return from(i, j) * row_scale * col_scales[j]; },
      [&](Index j, T value) { to(i, j) = Low(value); });
}

template <Store store, class T>
__global__ void scale_entries(Strided<T> from, const double* row_exponents,
                              const double* col_exponents, Strided<Stored<store, T>> to,
                              Part part) {
  const Index i = my_index();
  if (i >= to.rows) return;
  const double exponent = row_exponents != nullptr ? row_exponents[i] : 0;
  for_my_columns(
      to.cols, [&](Index j) { return from(i, j); },
      [&](Index j, T value) {
        const RowSpan span(part, j, to.rows);
        if (i < span.begin || i >= span.end) return;
        const double both = exponent + (col_exponents != nullptr ? col_exponents[j] : 0);
        store_into<store>(to(i, j), times_power_of_two(value, both));
      });
}

/// A thread block passes 32 x 32 tiles through shared memory, so that both its loads and its stores
/// coalesce. The padding avoids bank conflicts.
template <class T>
__global__ void transpose(Strided<T> from, Strided<T> to, bool conjugate) {
  __shared__ T tile[warp][warp + 1];
  const int x = threadIdx.x % warp;
  const Index i0 = Index{blockIdx.x} * warp;
  for (Index j0 = Index{blockIdx.y} * warp; j0 < to.cols; j0 += Index{gridDim.y} * warp) {
    for (int y = threadIdx.x / warp; y < warp; y += warps) {
      if (i0 + y < to.rows && j0 + x < to.cols) tile[y][x] = from(i0 + y, j0 + x);
    }
    __syncthreads();
    for (int y = threadIdx.x / warp; y < warp; y += warps) {
      if (i0 + x < to.rows && j0 + y < to.cols) to(i0 + x, j0 + y) = conj_if(conjugate, tile[x][y]);
    }
    __syncthreads();
  }
}

template <class T>
__global__ void fill(Strided<T> a, Part part, T value) {
  const Index i = my_index();
  for_my_columns(
      a.cols, [&](Index) { return value; },
      [&](Index j, T same) {
        const RowSpan span(part, j, a.rows);
        if (i >= span.begin && i < span.end) a(i, j) = same;
      });
}

template <class T>
__global__ void move_rows(Strided<T> from, const Index* from_rows, Strided<T> to,
                          const Index* to_rows, Index count) {
  const Index i = my_index();
  if (i >= count) return;
  const Index source = from_rows != nullptr ? from_rows[i] : i;
  const Index target = to_rows != nullptr ? to_rows[i] : i;
  for_my_columns(
      to.cols, [&](Index j) { return from(source, j); },
      [&](Index j, T value) { to(target, j) = value; });
}

/// Moves rows of a row-major matrix. A thread takes one column, and `depth` rows at a time.
template <class T>
__global__ void move_contiguous_rows(Strided<T> from, const Index* from_rows, Strided<T> to,
                                     const Index* to_rows, Index count) {
  const Index j = my_index();
  if (j >= to.cols) return;
  for_my_columns(
      count, [&](Index i) { return from(from_rows != nullptr ? from_rows[i] : i, j); },
      [&](Index i, T value) { to(to_rows != nullptr ? to_rows[i] : i, j) = value; });
}

__device__ double merge(Measure measure, double a, double b) {
  if (!is_maximum(measure)) return a + b;
  return b > a || isnan(b) ? b : a;
}

/// A thread block takes `width` columns: 1 in a column-major matrix and 8 in a row-major one. Each
/// thread reduces some rows of one column, and a tree reduction in shared memory combines them.
/// There are no atomics, so the sums are reproducible.
template <class T, int width>
__global__ void __launch_bounds__(most_threads)
    reduce_columns(Strided<T> a, Measure measure, Part part, double scale, const double* weights,
                   Strided<RealPart<T>> divisors, double* totals) {
  __shared__ double partial[most_threads];
  const int ways = blockDim.x / width;
  const Index j = Index{blockIdx.x} * width + threadIdx.x % width;
  double total = 0;
  if (j < a.cols) {
    const RowSpan span(part, j, a.rows);
#pragma unroll 4
    for (Index i = span.begin + threadIdx.x / width; i < span.end; i += ways) {
      const T entry = a(i, j);
      double value = measure == Measure::exponent
                         ? biased_exponent(entry, weights != nullptr ? weights[i] : 0)
                         : ::cuda::std::abs(entry) * (weights != nullptr ? weights[i] : 1);
      if (measure == Measure::squares) value = (value / scale) * (value / scale);
      if (measure == Measure::ratio && value != 0) value /= divisors(i, j);
      total = merge(measure, total, value);
    }
  }
  partial[threadIdx.x] = total;
  for (int half = blockDim.x / 2; half >= width; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      partial[threadIdx.x] = merge(measure, partial[threadIdx.x], partial[threadIdx.x + half]);
    }
  }
  if (threadIdx.x < width && j < a.cols)
    totals[j] = merge(measure, totals[j], partial[threadIdx.x]);
}

}  // namespace

void launch(cudaStream_t stream, const Copy& op) {
  launch_for(op.to.type, [&]<class T>(T) {
    const Strided<T> from(op.from);
    const Strided<T> to(op.to);
    if (op.from.transposed) {
      const dim3 grid(ceil_div(to.rows, warp), blocks_for(to.cols, warp));
      transpose<<<grid, threads, 0, stream>>>(from, to, op.from.conjugated);
    } else {
      copy<<<grid_over(to.rows, to.cols, threads), threads, 0, stream>>>(from, to,
                                                                         op.from.conjugated);
    }
  });
}

void launch(cudaStream_t stream, const Demote& op) {
  with_demotion(op.from.type, [&]<class T, class Low>(T, Low) {
    demote<<<grid_over(op.to.rows, op.to.cols, threads), threads, 0, stream>>>(
        Strided<OnDevice<T>>(op.from), op.row_scales.as<double>(), op.col_scales.as<double>(),
        Strided<OnDevice<Low>>(op.to));
  });
  check(cudaGetLastError());
}

void launch(cudaStream_t stream, const Scale& op) {
  launch_for(op.from.type, [&]<class T>(T) {
    with_store(op.store, [&]<Store store>() {
      scale_entries<store><<<grid_over(op.to.rows, op.to.cols, threads), threads, 0, stream>>>(
          Strided<T>(op.from), op.row_exponents.as<double>(), op.col_exponents.as<double>(),
          Strided<Stored<store, T>>(op.to), op.part);
    });
  });
}

void launch(cudaStream_t stream, const Fill& op) {
  launch_for(op.a.type, [&]<class T>(T) {
    fill<<<grid_over(op.a.rows, op.a.cols, threads), threads, 0, stream>>>(Strided<T>(op.a),
                                                                           op.part, T(op.value));
  });
}

void launch(cudaStream_t stream, const MoveRows& op) {
  launch_for(op.to.type, [&]<class T>(T) {
    const bool contiguous = op.from.transposed;
    const auto kernel = contiguous ? move_contiguous_rows<T> : move_rows<T>;
    const dim3 grid = contiguous ? grid_over(op.to.cols, op.count(), threads)
                                 : grid_over(op.count(), op.to.cols, threads);
    kernel<<<grid, threads, 0, stream>>>(Strided<T>(op.from), op.from_rows.as<Index>(),
                                         Strided<T>(op.to), op.to_rows.as<Index>(), op.count());
  });
}

void launch(cudaStream_t stream, const ReduceColumns& op) {
  launch_for(op.a.type, [&]<class T>(T) {
    const auto kernel = op.a.transposed ? reduce_columns<T, 8> : reduce_columns<T, 1>;
    const int width = op.a.transposed ? 8 : 1;
    // Few long columns need large blocks to keep enough loads in flight.
    const bool is_long = op.a.rows * width >= 2 * most_threads && op.a.cols <= 1024 * width;
    kernel<<<ceil_div(op.a.cols, width), is_long ? most_threads : threads, 0, stream>>>(
        Strided<T>(op.a), op.measure, op.part, op.scale, op.weights.as<double>(),
        Strided<RealPart<T>>(op.divisors), op.totals.as<double>());
  });
}

}  // namespace rubato::local::cuda
