#include "local/algorithms/pivot_block.hpp"

#include "local/cpu/complex_arithmetic.hpp"
#include "local/cpu/lapack.hpp"
#include "local/ops/operation.hpp"

namespace rubato::local {

namespace {

template <Scalar T>
Index factor_candidates(Symmetry symmetry, const Block& s, std::span<const double> sizes,
                        std::span<Index> order, const Block& subdiagonal) {
  const bool is_hermitian = symmetry == Symmetry::hermitian;
  const Index n = s.cols;
  std::vector<T> entries(s.size());
  std::vector<double> largest(n);
  for (Index j = 0; j < n; ++j) {
    const T* column = &at<T>(s, 0, j);
    std::copy_n(column, n, &entries[j * n]);
    double in_column = 0;
    for (Index i = 0; i < n; ++i) {
      const double size = cpu::modulus(column[i]);
      in_column = std::max(in_column, size);
      largest[i] = std::max(largest[i], size);
    }
    largest[j] = std::max(largest[j], in_column);
  }

  constexpr double least_share = 0.25;
  Index count = 0;
  for (Index j = 0; j < s.cols; ++j) {
    if (largest[j] >= least_share * sizes[j]) order[count++] = j;
  }
  if (count == 0) return 0;
  std::iter_swap(order.begin(), std::ranges::max_element(order.first(count), {},
                                                         [&](Index j) { return largest[j]; }));
  // The two triangles differ by rounding errors. Where those are all that is left, the larger
  // entry is the one that a search for pivots has seen.
  for (Index j = 0; j < count; ++j) {
    T* column = &at<T>(s, 0, j);
    std::fill_n(column, j, T(0));
    for (Index i = j; i < count; ++i) {
      const std::array<T, 2> both{entries[order[i] + order[j] * n],
                                  conj_if(is_hermitian, entries[order[j] + order[i] * n])};
      column[i] = both[cpu::modulus(both[0]) < cpu::modulus(both[1])];
    }
  }

  // The copy serves as the workspace.
  std::vector<int> pivots(count);
  int info = 0;
  (is_hermitian ? cpu::fortran::hetrf_rook<T>
                : cpu::fortran::sytrf_rook<T>)('L', narrow(count), s.as<T>(), ld(s),
                                               subdiagonal.as<T>(), pivots.data(), entries.data(),
                                               narrow(std::min<Index>(s.size(), 16 * count)), info,
                                               1);
  for (Index k = 0; k < count; ++k) std::swap(order[k], order[std::abs(pivots[k]) - 1]);
  return count;
}

}  // namespace

Index factor_pivot_block(Symmetry symmetry, const Block& s, std::span<const double> sizes,
                         std::span<Index> order, const Block& subdiagonal) {
  return with_scalar(s.type, [&]<class T>(T) {
    return factor_candidates<T>(symmetry, s, sizes, order, subdiagonal);
  });
}

BlockDiagonal block_diagonal_of(Symmetry symmetry, const Block& l, const Block& subdiagonal) {
  BlockDiagonal d{symmetry};
  for (Index i = 0; i < l.rows; ++i) {
    const Number pivot = entry(l, i, i);
    d.diagonal.push_back(symmetry == Symmetry::hermitian ? pivot.real() : pivot);
    d.subdiagonal.push_back(entry(subdiagonal, i, 0));
  }
  return d;
}

void expand_pivot_block(const Block& l, const BlockDiagonal& d, const Block& l_times_d,
                        const Block& inverse) {
  const BlockDiagonal reciprocal = d.inverse(l.type);
  with_scalar(l.type, [&]<class T>(T) {
    for (Index j = 0; j < l.cols; ++j) {
      for (const Block& result : {l_times_d, inverse})
        std::fill_n(&at<T>(result, 0, j), l.rows, T(0));
      const auto add_row_of_d = [&](Index k, Number of_d, Number of_inverse) {
        const T weight = number_as<T>(of_d);
        at<T>(inverse, k, j) = number_as<T>(of_inverse);
        const T* from = &at<T>(l, 0, k);
        T* to = &at<T>(l_times_d, 0, j);
        to[k] += weight;
        for (Index i = k + 1, rows = l.rows; i < rows; ++i) to[i] += cpu::times(from[i], weight);
      };
      add_row_of_d(j, d.diagonal[j], reciprocal.diagonal[j]);
      if (d.block_at(j) == 2) add_row_of_d(j + 1, d.subdiagonal[j], reciprocal.subdiagonal[j]);
      if (j > 0 && d.block_at(j - 1) == 2)
        add_row_of_d(j - 1, d.superdiagonal(j - 1), reciprocal.superdiagonal(j - 1));
    }
  });
}

}  // namespace rubato::local
