#include "local/cpu/tall_products.hpp"

#include <array>

#include "local/cpu/simd.hpp"
#include "local/ops/scalars.hpp"

namespace rubato::local::cpu {

namespace {

constexpr Index most_columns = 32;
constexpr Index least_rows = 256;
constexpr int tile = 3;

/// The rows of a piece stay in the cache for all tiles of the product.
constexpr Index piece_bytes = 4096;

template <class R>
using TileColumns = std::array<const R*, tile>;

/// Returns a tile's columns. Those past the end of A repeat its last one.
template <class R>
TileColumns<R> columns_from(const Block& a, Index first) {
  TileColumns<R> columns{};
  for (int k = 0; k < tile; ++k) columns[k] = &at<R>(a, 0, std::min(first + k, a.cols - 1));
  return columns;
}

/// Adds to `sums` the products of each x with each y, over `count` whole vectors from row `first`.
template <class S, class R>
void add_tile(const TileColumns<R>& x, const TileColumns<R>& y, Index first, Index count,
              double (&sums)[tile][tile]) {
  typename S::Vector products[tile][tile]{};
  for (Index row = first; row < first + count * S::lanes; row += S::lanes) {
    typename S::Vector left[tile];
    typename S::Vector right;
#pragma GCC unroll 3
    for (int i = 0; i < tile; ++i) S::load(left[i], x[i] + row);
#pragma GCC unroll 3
    for (int j = 0; j < tile; ++j) {
      S::load(right, y[j] + row);
#pragma GCC unroll 3
      for (int i = 0; i < tile; ++i) products[j][i] += left[i] * right;
    }
  }
  for (int j = 0; j < tile; ++j) {
    for (int i = 0; i < tile; ++i) sums[j][i] += S::sum(products[j][i]);
  }
}

template <class R, int bytes>
void multiply(R alpha, const Block& a, const Block& b, R beta, const Block& c) {
  constexpr Index tiles = ceil_div(most_columns, tile);
  constexpr Index lanes = Simd<R, bytes>::lanes;
  double sums[tiles][tiles][tile][tile]{};
  for (const Range rows : pieces_of({0, a.rows}, piece_bytes / sizeof(R))) {
    const Index rest = rows.size() % lanes;
    for (Index j = 0; j < b.cols; j += tile) {
      for (Index i = 0; i < a.cols; i += tile) {
        const TileColumns<R> x = columns_from<R>(a, i);
        const TileColumns<R> y = columns_from<R>(b, j);
        auto& sum = sums[j / tile][i / tile];
        add_tile<Simd<R, bytes>>(x, y, rows.begin, rows.size() / lanes, sum);
        if (rest > 0) add_tile<Simd<R, sizeof(R)>>(x, y, rows.end - rest, rest, sum);
      }
    }
  }
  for (Index j = 0; j < c.cols; ++j) {
    for (Index i = 0; i < c.rows; ++i) {
      const auto sum = static_cast<R>(sums[j / tile][i / tile][j % tile][i % tile]);
      add_entry(alpha, false, sum, beta, at<R>(c, i, j));
    }
  }
}

}  // namespace

bool is_tall_product(const Gemm& op) {
  return !has_imaginary_part(op.c.type) && op.a.transposed && !op.b.transposed &&
         op.a.cols >= least_rows && std::max(op.c.rows, op.c.cols) <= most_columns;
}

void run_tall_product(const Gemm& op) {
  with_real(op.c.type, [&]<class R>(R) {
    with_widest_vectors([&]<int bytes>() {
      multiply<R, bytes>(number_as<R>(op.alpha), op.a.t(), op.b, number_as<R>(op.beta), op.c);
    });
  });
}

}  // namespace rubato::local::cpu
