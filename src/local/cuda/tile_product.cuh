// Products of 64 x 64 tiles within a thread block. The operands lie in shared memory, and the
// result in registers. Double precision runs on the tensor cores.
#pragma once

#include "local/cuda/tensor_cores.cuh"

namespace rubato::local::cuda::tiles {

inline constexpr int order = 64;
inline constexpr int threads = 256;
inline constexpr int panel = 8;  ///< A product takes this many columns at a time.

/// A column of a tile in shared memory. The padding avoids bank conflicts.
template <class T>
struct alignas(16) Column {
  T rows[order + 4];
};

template <class T>
struct SharedColumns {
  static constexpr int depth = sizeof(T) > 8 ? order / 2 : order;

  Column<T> left[depth], right[depth];
};

template <class T>
constexpr int parts = sizeof(T) / sizeof(RealPart<T>);

template <class T>
__device__ RealPart<T> part_of(T value, int part) {
  return static_cast<RealPart<T>>(part == 0 ? real_of(value) : imaginary_of(value));
}

/// A thread's 4 x 4 entries of a tile, with the real and imaginary parts apart. A warp has 32 rows
/// and 16 columns, which are spread over its lanes as the tensor cores need them.
template <class T>
struct Entries {
  using R = RealPart<T>;

  R values[parts<T>][4][4] = {};

  __device__ static int row(int r) {
    return threadIdx.x / warp % 2 * 32 + r / 2 * 16 + threadIdx.x % warp / 4 * 2 + r % 2;
  }
  __device__ static int warp_column() { return threadIdx.x / warp / 2 * 16; }
  __device__ static int column(int c) { return warp_column() + threadIdx.x % 4 * 4 + c; }

  template <class Visit>
  __device__ static void for_each(Visit visit) {
#pragma unroll
    for (int k = 0; k < 16; ++k) visit(k % 4, k / 4);
  }

  __device__ T at(int r, int c) const {
    if constexpr (parts<T> == 1) {
      return values[0][r][c];
    } else {
      return {values[0][r][c], values[1][r][c]};
    }
  }

  __device__ void subtract(int r, int c, T value) {
#pragma unroll
    for (int part = 0; part < parts<T>; ++part) values[part][r][c] -= part_of(value, part);
  }

  /// Adds X Y^H, for a panel of each. With X = Xr + i Xi, that is
  /// (Xr Yr^T + Xi Yi^T) + i (Xi Yr^T - Xr Yi^T).
  __device__ void add_product(const Column<T>* x, const Column<T>* y) {
#pragma unroll
    for (int term = 0; term < parts<T> * parts<T>; ++term) {
      const int p = term % 2;
      const int q = term / 2;
      const R sign = p < q ? -1 : 1;
      add_real_product([&](int i, int k) { return part_of(x[k].rows[i], p); },
                       [&](int j, int k) { return sign * part_of(y[k].rows[j], q); },
                       values[p ^ q]);
    }
  }

  template <class X, class Y>
  __device__ static void add_real_product(X x, Y y, float (&sums)[4][4]) {
#pragma unroll
    for (int k = 0; k < panel; ++k)
      for_each([&](int r, int c) { sums[r][c] += x(row(r), k) * y(column(c), k); });
  }

  template <class X, class Y>
  __device__ static void add_real_product(X x, Y y, double (&sums)[4][4]) {
    const int k = threadIdx.x % 4;
#pragma unroll
    for (int quarter = 0; quarter < 4; ++quarter) {
      const int r = quarter / 2 * 2;
      const int c = quarter % 2;
      const int j = warp_column() + threadIdx.x % warp / 4 * 2 + c;
      Tile sum{{sums[r][c], sums[r + 1][c]}, {sums[r][c + 2], sums[r + 1][c + 2]}};
      multiply_add({{x(row(r), k), x(row(r + 1), k)}, {x(row(r), k + 4), x(row(r + 1), k + 4)}},
                   {y(j, k), y(j, k + 4)}, sum);
      sums[r][c] = sum.even.x;
      sums[r + 1][c] = sum.even.y;
      sums[r][c + 2] = sum.odd.x;
      sums[r + 1][c + 2] = sum.odd.y;
    }
  }
};

/// Calls `visit(i, k)` for this thread's share of `depth` columns of a tile. Consecutive threads
/// take consecutive addresses of the matrix that the columns come from.
template <int depth, class Visit>
__device__ void for_my_entries(bool is_column_major, Visit visit) {
#pragma unroll 8
  for (int pass = 0; pass < order * depth / threads; ++pass) {
    const int entry = pass * threads + threadIdx.x;
    visit(is_column_major ? entry % order : entry / depth,
          is_column_major ? entry / order : entry % depth);
  }
}

}  // namespace rubato::local::cuda::tiles
