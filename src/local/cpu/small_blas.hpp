// Small BLAS operations for the threads of a pool. OpenBLAS takes a global lock in every call, so a
// panel's thousands of small concurrent calls would spend more time on the lock than on arithmetic.
// These functions run small problems in plain loops, and pass large ones to the BLAS.
#pragma once

#include <array>
#include <numeric>

#include "local/cpu/complex_arithmetic.hpp"
#include "local/cpu/kernels.hpp"
#include "local/cpu/simd.hpp"
#include "local/ops/column_arithmetic.hpp"

namespace rubato::local::cpu {

namespace small {

/// A problem that exceeds both limits is faster in the BLAS, despite the lock.
inline constexpr Index most_columns = 4;
inline constexpr Index most_products = 32 * 32 * 32;

/// Returns x^H y. Long vectors are summed pairwise, so the error grows only with the logarithm of
/// their length. Independent partial sums keep each addition from waiting for the previous one.
template <Scalar T>
T dot(const T* x, const T* y, Index count) {
  constexpr Index ways = 8;
  if (const Index half = count / 2; half > 128 * ways)
    return dot(x, y, half) + dot(x + half, y + half, count - half);
  T result = 0;
  with_unfused_vectors([&] {
    std::array<T, ways> sums{};
    Index i = 0;
    for (; i + ways <= count; i += ways) {
      for (Index k = 0; k < ways; ++k) sums[k] += times(conjugated(x[i + k]), y[i + k]);
    }
    for (; i < count; ++i) sums[0] += times(conjugated(x[i]), y[i]);
    result = std::accumulate(sums.begin(), sums.end(), T(0));
  });
  return result;
}

/// x = alpha x
template <Scalar T>
void scale(T alpha, T* x, Index count) {
  with_unfused_vectors([=] {
    for (Index i = 0; i < count; ++i) x[i] = times(x[i], alpha);
  });
}

/// y -= A x, for `width` columns of A.
template <Index width, Scalar T>
void subtract_columns(const T* a, Index ld, const T* x, T* y, Index count) {
  with_unfused_vectors([=] {
    std::array<T, width> weights;
    std::copy_n(x, width, weights.begin());
    for (Index i = 0; i < count; ++i) {
      T sum = y[i];
      for (Index k = 0; k < width; ++k) sum -= times(a[i + k * ld], weights[k]);
      y[i] = sum;
    }
  });
}

inline bool is_small(Index long_side, Index m, Index n) {
  return std::max(m, n) <= most_columns || long_side * m * n <= most_products;
}

}  // namespace small

// All blocks are in storage order.

/// C = A^H B
template <Scalar T>
void inner_products(const Block& a, const Block& b, const Block& c) {
  if (a.rows == 0 || !small::is_small(a.rows, c.rows, c.cols))
    return run(Gemm{1, a.adjoint(), b, 0, c});
  for (Index j = 0; j < c.cols; ++j) {
    for (Index i = 0; i < c.rows; ++i)
      at<T>(c, i, j) = small::dot(&at<T>(a, 0, i), &at<T>(b, 0, j), a.rows);
  }
}

/// C -= A B
template <Scalar T>
void subtract_product(const Block& a, const Block& b, const Block& c) {
  if (c.empty() || !small::is_small(c.rows, a.cols, c.cols)) return run(Gemm{-1, a, b, 1, c});
  for (Index j = 0; j < c.cols; ++j) {
    for (Index k = 0; k < a.cols;) {
      const bool has_four = k + 4 <= a.cols;
      (has_four ? small::subtract_columns<4, T>
                : small::subtract_columns<1, T>)(&at<T>(a, 0, k), a.ld, &at<T>(b, k, j),
                                                 &at<T>(c, 0, j), c.rows);
      k += has_four ? 4 : 1;
    }
  }
}

/// C -= A B on the rows from `first`, called by all threads of a job with the whole of A and C. It
/// starts with a barrier. When a thread returns, its own rows of C are complete.
template <Scalar T>
void subtract_product(const Worker& worker, Index first, const Block& a, const Block& b,
                      const Block& c) {
  const auto update = [&](int /*piece*/, Range rows) {
    rows = common(rows, {first, c.rows});
    subtract_product<T>(a.row_range(rows), b, c.row_range(rows));
  };
  if (const int each = worker.pieces_each(c.rows, b.size()); each > 1)
    return worker.run_balanced(c.rows, each, update);
  worker.barrier();
  update(worker.index(), worker.range_of({0, c.rows}));
}

/// C = alpha A B, for blocks that are small in all dimensions.
template <Scalar T>
void multiply(Real<T> alpha, const Block& a, const Block& b, const Block& c) {
  for (Index j = 0; j < c.cols; ++j) {
    for (Index i = 0; i < c.rows; ++i) {
      T sum = 0;
      for (Index k = 0; k < a.cols; ++k) sum += at<T>(a, i, k) * at<T>(b, k, j);
      at<T>(c, i, j) = alpha * sum;
    }
  }
}

/// B = inv(L) B, for a unit lower triangle.
template <Scalar T>
void solve_unit_lower(const Block& l, const Block& b) {
  if (!small::is_small(b.cols, l.rows, l.rows))
    return run(Trsm{Side::left, Uplo::lower, Diag::unit, l, b});
  for (Index j = 0; j < b.cols; ++j) {
    for (Index k = 0; k + 1 < l.rows; ++k) {
      small::subtract_columns<1>(&at<T>(l, k + 1, k), l.ld, &at<T>(b, k, j), &at<T>(b, k + 1, j),
                                 l.rows - k - 1);
    }
  }
}

}  // namespace rubato::local::cpu
