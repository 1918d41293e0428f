#include "dist/blas/equilibrate.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include "dist/blas/diagonal.hpp"
#include "dist/blas/norms.hpp"
#include "dist/permute/row_permutation.hpp"

namespace rubato::dist {

namespace {

/// Returns the smallest and the largest of the finite sizes, or zeros if there are none.
std::pair<double, double> extremes_of(std::span<const double> sizes) {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (const double size : sizes) {
    if (!std::isfinite(size)) continue;
    least = std::min(least, size);
    most = std::max(most, size);
  }
  return least <= most ? std::pair(least, most) : std::pair(0.0, 0.0);
}

}  // namespace

double spread_of(std::span<const double> sizes) {
  const auto [least, most] = extremes_of(sizes);
  return most - least;
}

std::vector<double> exponents_for(std::span<const double> sizes, Type type, double bits) {
  // Within this range, a product of a few entries and a condition number is still in range.
  const double safe =
      local::with_real(type, []<class R>(R) { return std::numeric_limits<R>::max_exponent / 8.0; });
  const auto [least, most] = extremes_of(sizes);
  if (most - least <= bits && least >= -safe && most <= safe) return {};
  std::vector<double> exponents(sizes.size());
  std::ranges::transform(sizes, exponents.begin(),
                         [](double size) { return std::isfinite(size) ? -size : 0; });
  return exponents;
}

Scaling equilibrate_general(Runtime& runtime, const View& a, std::span<const double> row_sizes) {
  Scaling scaling{.rows = exponents_for(row_sizes, a.type())};
  scaling.cols = exponents_for(largest_exponents(runtime, a, scaling.rows), a.type());
  return scaling;
}

std::optional<Scaling> equilibrate_definite(Runtime& runtime, const View& a) {
  std::vector<double> sizes;
  DiagonalReader diagonal(runtime, a);
  for (const Number entry : diagonal.read()) {
    if (!(entry.real() > 0)) return {};
    sizes.push_back(std::logb(entry.real()));
  }
  return equilibrate_symmetric(sizes, a.type());
}

Scaling equilibrate_symmetric(std::span<const double> sizes, Type type) {
  std::vector<double> exponents = exponents_for(sizes, type, 6);
  for (double& exponent : exponents) exponent = std::ceil(exponent / 2);
  return {exponents, exponents};
}

std::vector<Index> sort_rows(std::span<const double> row_sizes, Index count) {
  bool is_needed = false;
  double largest_below = -HUGE_VAL;
  for (Index i = std::ssize(row_sizes) - 1; i >= 0; --i) {
    is_needed = is_needed || (i < count && largest_below > row_sizes[i] + weight_bits);
    largest_below = std::max(largest_below, row_sizes[i]);
  }
  if (!is_needed) return {};
  std::vector<Index> order(row_sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::partial_sort(order, order.begin() + count, std::less(),
                            [&](Index i) { return std::pair(-row_sizes[i], i); });
  order.resize(count);
  return interchanges_for(order);
}

void apply_scaling(Runtime& runtime, const Scaling& scaling, const View& a) {
  scale(runtime, a, scaling.powers());
  interchange_rows(runtime, a, scaling.interchanges, local::Order::forward);
}

}  // namespace rubato::dist
