#include "dist/eigen/residual_bound.hpp"

#include "dist/blas/multiply.hpp"
#include "dist/blas/norms.hpp"
#include "dist/blas/triangular.hpp"

namespace rubato::dist {

namespace {

/// Calls `visit(entry, i, j)` for each local entry of a plain host matrix, with global indices.
template <class Visit>
void for_each_entry(const View& a, Visit visit) {
  local::with_scalar(a.type(), [&]<class T>(T) {
    for (Index j = 0; j < a.local.cols; ++j) {
      for (Index i = 0; i < a.local.rows; ++i)
        visit(a.local.as<T>()[i + j * a.local.ld], a.rows.global(i), a.cols.global(j));
    }
  });
}

}  // namespace

std::vector<ResidualBound> residual_bounds(Runtime& runtime, const View& a, const View& b,
                                           double sign_of_b, const Factors* factor_of_b,
                                           std::span<const double> values, const View& z) {
  // R = inv(L) (A Z - B Z diag(lambda))
  const Working r = allocate(runtime, z);
  multiply(runtime, sign_of_b, b, z, 0, r.view);
  for_each_entry(r.view, [&]<class T>(T& entry, Index /*i*/, Index j) {
    entry *= static_cast<Real<T>>(values[j]);
  });
  multiply(runtime, 1, a, z, -1, r.view);
  if (factor_of_b != nullptr) solve_triangular(runtime, 1, factor_of_b->cholesky_l(), r.view);
  const std::vector<double> residuals = column_norms(runtime, r.view);

  // |z|^T |A| |z| <= sum_i |z_i|^2 sum_j |a_ij|, and the same holds for B.
  const std::vector<double> sums_of_a = column_measures(runtime, a, local::Measure::sum);
  const std::vector<double> sums_of_b = column_measures(runtime, b, local::Measure::sum);
  std::vector<double> sums(values.size());
  for_each_entry(z, [&](auto entry, Index i, Index j) {
    const double size = std::abs(entry);
    sums[j] += size * size * (sums_of_a[i] + std::abs(values[j]) * sums_of_b[i]);
  });
  runtime.comm().sum(std::span(sums));

  std::vector<ResidualBound> bounds;
  for (std::size_t j = 0; j < values.size(); ++j)
    bounds.push_back({residuals[j], epsilon_of(a.type()) * sums[j]});
  return bounds;
}

}  // namespace rubato::dist
