#include "dist/eigen/preparation.hpp"

#include <cmath>
#include <numeric>

#include "dist/blas/diagonal.hpp"
#include "dist/blas/elementwise.hpp"
#include "dist/blas/norms.hpp"

namespace rubato::dist {

std::optional<double> normalize(Runtime& runtime, const View& a) {
  const double largest = norm(runtime, Norm::max, a);
  if (!std::isfinite(largest)) return {};
  const double factor = local::with_real(
      a.type(), [&]<class R>(R) -> double { return local::unit_scaling_for<R>(largest); });
  scale_by(runtime, factor, a);
  return factor;
}

Shift shift_diagonal(Runtime& runtime, const View& a) {
  const std::vector<Number> diagonal = DiagonalReader(runtime, a).read();
  const Number sum = std::accumulate(diagonal.begin(), diagonal.end(), Number{});
  const double mean = local::with_real(a.type(), [&]<class R>(R) -> double {
    return static_cast<R>(sum.real() / static_cast<double>(diagonal.size()));
  });
  const auto is_near = [&](Number entry) {
    return std::abs(entry.real() - mean) < std::abs(mean) / 2;
  };
  if (!std::ranges::all_of(diagonal, is_near)) return {};
  add_to_diagonal(runtime, a, std::vector<Number>(diagonal.size(), -mean));
  return {mean, normalize(runtime, a).value()};
}

}  // namespace rubato::dist
