#include "dist/blas/symmetry.hpp"

#include <cmath>
#include <limits>

#include "dist/blas/diagonal.hpp"
#include "dist/blas/norms.hpp"
#include "dist/blas/scale.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/redistribute/column_batches.hpp"
#include "dist/redistribute/redistribute.hpp"
#include "support/text.hpp"

namespace rubato::dist {

namespace {

/// Finds the first column in which the weighted `difference` exceeds the tolerance, and then the
/// first such row in it.
std::optional<Asymmetry> first_gap(Runtime& runtime, const View& difference, double tolerance,
                                   std::span<const double> row_weights,
                                   std::span<const double> col_weights) {
  const auto first_over = [&](const std::vector<double>& gaps, const auto& weight_of) {
    Index k = 0;
    while (k < std::ssize(gaps) && (gaps[k] == 0 || gaps[k] * weight_of(k) <= tolerance)) ++k;
    return k;
  };
  const auto weight = [](std::span<const double> all, Index k) { return all.empty() ? 1 : all[k]; };
  const Index col =
      first_over(column_measures(runtime, difference, local::Measure::max, row_weights),
                 [&](Index j) { return weight(col_weights, j); });
  if (col == difference.cols.size) return {};
  const std::vector<double> gaps =
      column_measures(runtime, difference.columns({col, col + 1}).t(), local::Measure::max);
  const Index row = std::min(
      first_over(gaps, [&](Index i) { return weight(row_weights, i) * weight(col_weights, col); }),
      std::ssize(gaps) - 1);
  return Asymmetry{row, col, gaps[row]};
}

}  // namespace

std::string Asymmetry::describe(Type type) const {
  const std::string entry = concat("entry (", row + 1, ", ", col + 1, ')');
  if (!std::isfinite(gap)) return concat(entry, " or its mirror image is too large or not finite");
  if (row == col)
    return concat(entry, " is on the diagonal, but has an imaginary part of size ",
                  scientific(gap / 2));
  return concat(entry, " is not ", has_imaginary_part(type) ? "the conjugate of" : "equal to",
                " entry (", col + 1, ", ", row + 1, "), by ", scientific(gap));
}

std::optional<Asymmetry> find_asymmetry(Runtime& runtime, const View& a, double tolerance,
                                        std::span<const double> sizes, Symmetry symmetry) {
  std::vector<double> weights(sizes.size());
  std::ranges::transform(sizes, weights.begin(), [](double size) {
    return std::min(1 / std::sqrt(size), std::numeric_limits<double>::max());
  });
  const auto weights_of = [&](Range range) {
    return std::span<const double>(weights).subspan(sizes.empty() ? 0 : range.begin,
                                                    sizes.empty() ? 0 : range.size());
  };

  // A is compared with its adjoint one tile at a time. Each rank needs a buffer for its part of the
  // mirrored tile, and a second for the tile itself if A lies in a file.
  GridExecutor& solo = runtime.solo(a.local.on_device());
  Workspace workspace = solo.workspace();
  const auto entries =
      static_cast<double>(Index{solo.tuning().transfer_bytes / 2 / size_of(a.type())});
  const int ranks = std::min(a.rows.ranks, a.cols.ranks);
  std::array<Block, 2> buffers;
  const Index widest = std::clamp<Index>(static_cast<Index>(std::sqrt(entries)) * ranks, 1,
                                         std::max<Index>(a.rows.size, 1));
  const Index edge = halve_until_it_fits(widest, [&](Index tried) {
    workspace.clear();
    const Index most =
        a.local.empty() ? 0 : max_local_count(a.rows, tried) * max_local_count(a.cols, tried);
    agree_on(runtime.comm(), [&] {
      buffers = {workspace.on_device(a.type(), most),
                 workspace.on_device(a.type(), a.local.on_disk() ? most : 0)};
    });
  });

  for (const Range cols : pieces_of(a.all_cols(), edge)) {
    for (const Range rows : pieces_of(a.rows_from(cols.begin), edge)) {
      // difference = A(cols, rows)^H - A(rows, cols)
      View tile = a.sub(rows, cols);
      View difference = tile;
      difference.local = buffers[0].shaped_like(tile.local);
      // All ranks must name the same memory, also one that has no entries and no GPU started.
      if (a.local.on_device()) difference.local.memory = Memory::device;
      redistribute(
          runtime,
          a.sub(cols, rows).with(symmetry == Symmetry::hermitian ? Op::adjoint : Op::transpose),
          difference);
      if (a.local.on_disk()) {
        tile.local = buffers[1].shaped_like(tile.local);
        redistribute(runtime, a.sub(rows, cols), tile);
      }
      store_scaled(runtime, Store::subtract, tile, difference);
      if (const auto found =
              first_gap(runtime, difference, tolerance, weights_of(rows), weights_of(cols)))
        return Asymmetry{rows.begin + found->row, cols.begin + found->col, found->gap};
    }
  }
  return {};
}

std::optional<Asymmetry> find_asymmetry_by_diagonal(Runtime& runtime, const View& a,
                                                    double tolerance) {
  std::vector<double> sizes;
  for (const Number entry : std::vector(DiagonalReader(runtime, a).read()))
    sizes.push_back(std::abs(entry));
  return find_asymmetry(runtime, a, tolerance, sizes);
}

void require_hermitian_for_cholesky(Runtime& runtime, const View& a, const std::string& name) {
  // A product such as G D G^H leaves gaps of a few eps sqrt(a_ii a_jj).
  if (const auto found = find_asymmetry_by_diagonal(runtime, a, 16 * epsilon_of(a.type())))
    refuse_asymmetry(*found, a.type(), name);
}

Symmetry require_symmetry(Runtime& runtime, const View& a, std::span<const double> row_sizes,
                          const std::string& name) {
  std::vector<double> sizes;
  for (const double exponent : row_sizes) sizes.push_back(std::exp2(exponent));
  const double tolerance = 32 * epsilon_of(a.type());
  const auto found = find_asymmetry(runtime, a, tolerance, sizes);
  if (!found) return Symmetry::hermitian;
  if (!has_imaginary_part(a.type())) refuse_asymmetry(*found, a.type(), name);
  if (find_asymmetry(runtime, a, tolerance, sizes, Symmetry::symmetric))
    refuse_asymmetry(*found, a.type(), name + ", which is not symmetric,");
  return Symmetry::symmetric;
}

void refuse_asymmetry(const Asymmetry& asymmetry, Type type, const std::string& name) {
  const bool is_complex = has_imaginary_part(type);
  throw InvalidArgument(concat(name, " is not ", is_complex ? "Hermitian" : "symmetric", ": ",
                               asymmetry.describe(type),
                               "; if that is only rounding, average the matrix with its ",
                               is_complex ? "conjugate transpose" : "transpose"));
}

}  // namespace rubato::dist
