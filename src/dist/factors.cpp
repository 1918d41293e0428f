// The life of a factorization: into the working layout, through the sweep, and back.
#include "dist/factors.hpp"

#include <cmath>

#include "dist/agreement.hpp"
#include "dist/measure.hpp"
#include "dist/redistribute.hpp"
#include "dist/solve.hpp"

namespace rubato::dist {

namespace {

Factors set_up(Runtime& runtime, Method method, const View& a, const FactorOptions& options) {
  const PanelPlacement asked =
      options.panel.value_or(runtime.options().panel.value_or(PanelPlacement::automatic));
  require(runtime.has_gpu() || asked != PanelPlacement::device,
          "device panels were asked for, but the back end is cpu");
  require(options.block.value_or(1) > 0, "the block size must be positive");

  Factors factors;
  factors.method = method;
  factors.working =
      find_working_layout(runtime, a, options.block,
                          Purpose{method, runtime.has_gpu() && asked == PanelPlacement::host});
  const bool on_device = runtime.has_gpu() && asked != PanelPlacement::host;
  factors.plan = {.grid = factors.view().grid->shape,
                  .block = factors.view().cols.block,
                  .backend = runtime.has_gpu() ? Backend::cuda : Backend::cpu,
                  .transport = runtime.team_for(factors.view()).transport(),
                  .panel = on_device ? PanelPlacement::device : PanelPlacement::host,
                  .copied = factors.working.copy != nullptr};
  return factors;
}

Pivoting pivoting_for(Runtime& runtime, const View& a, const FactorOptions& options) {
  const Pivoting asked =
      options.pivoting.value_or(runtime.options().pivoting.value_or(Pivoting::partial));
  return asked == Pivoting::tournament && a.rows.ranks == 1 ? Pivoting::partial : asked;
}

Index first_bad_pivot(Method method, const std::vector<Number>& diagonal) {
  const auto bad = std::find_if(diagonal.begin(), diagonal.end(), [&](Number pivot) {
    return method == Method::cholesky ? !(pivot.real() > 0) : pivot == 0.0;
  });
  return bad == diagonal.end() ? 0 : bad - diagonal.begin() + 1;
}

}  // namespace

Factors factor(Runtime& runtime, Method method, const View& a, const FactorOptions& options) {
  Factors factors = set_up(runtime, method, a, options);
  if (method == Method::lu) factors.plan.pivoting = pivoting_for(runtime, factors.view(), options);
  const View& working = factors.view();
  const bool ferried =
      factors.plan.copied && runtime.has_gpu() && !a.local.on_device() && a.is_dealt_like(working);
  if (factors.plan.copied && !ferried) redistribute(runtime, a, working);

  Team& team = runtime.team_for(working);
  Workspace workspace = team.workspace();
  Ferry ferry = agree_on(runtime.comm(), [&] {
    return Ferry(team, workspace, working, ferried ? std::optional(a) : std::nullopt, method);
  });
  if (method == Method::cholesky) {
    factor_cholesky(runtime, factors, ferry, options);
  } else {
    DiagonalReader diagonal(runtime, working);
    (method == Method::lu ? factor_lu : factor_qr)(runtime, factors, ferry, options);
    factors.info = first_bad_pivot(method, diagonal.read());
  }
  factors.norm_of_a = ferry.norm(runtime);
  if (!ferried) write_back(runtime, factors.working, a);
  return factors;
}

Factors adopt(Runtime& runtime, Method method, const View& a) {
  Factors factors = set_up(runtime, method, a, {});
  if (factors.plan.copied) redistribute(runtime, a, factors.view());
  factors.info = first_bad_pivot(method, DiagonalReader(runtime, factors.view()).read());
  return factors;
}

double reciprocal_condition(Runtime& runtime, const Factors& factors,
                            std::optional<double> norm_of_a) {
  const View square = leading_square(factors.view());
  if (factors.method == Method::qr) norm_of_a = upper_norm(runtime, square);
  if (!norm_of_a) norm_of_a = factors.norm_of_a;
  require(norm_of_a.has_value(), "rcond needs the 1-norm of A, which its factors do not give");
  require(!(*norm_of_a < 0), "a norm cannot be negative");
  if (square.rows.size == 0) return 1;
  if (std::isnan(*norm_of_a)) return *norm_of_a;
  if (factors.info != 0 || *norm_of_a == 0) return 0;
  return 1 / estimate_inverse_norm(runtime, factors) / *norm_of_a;
}

double log_abs_det(Runtime& runtime, const Factors& factors) {
  const bool is_cholesky = factors.method == Method::cholesky;
  if (is_cholesky && factors.info != 0) {
    throw NumericalError("a failed Cholesky factorization does not give the determinant");
  }
  DiagonalReader diagonal(runtime, factors.view());
  double sum = 0;
  for (const Number pivot : diagonal.read()) sum += std::log(std::abs(pivot));
  return is_cholesky ? 2 * sum : sum;
}

}  // namespace rubato::dist
