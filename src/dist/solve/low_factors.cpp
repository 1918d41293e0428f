#include "dist/solve/low_factors.hpp"

#include <cmath>

#include "dist/blas/diagonal.hpp"
#include "dist/blas/norms.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/driver/planner.hpp"
#include "dist/redistribute/redistribute.hpp"

namespace rubato::dist {

namespace {

/// Replaces each size by its reciprocal. Returns true if all of those are positive and finite.
bool take_reciprocals(std::vector<double>& sizes) {
  for (double& size : sizes) size = 1 / size;
  return std::ranges::all_of(sizes, [](double scale) { return scale > 0 && scale < HUGE_VAL; });
}

/// Chooses R = C = diag(A)^(-1/2), so that R A C has ones on its diagonal.
bool scale_by_diagonal(Runtime& runtime, LowFactors& low) {
  DiagonalReader diagonal(runtime, low.a.view);
  for (const Number entry : diagonal.read()) low.row_scales.push_back(std::sqrt(entry.real()));
  if (!take_reciprocals(low.row_scales)) return false;
  low.col_scales = low.row_scales;
  low.known_one_norm = low.infinity_norm = one_norm(runtime, low.a.view, Structure::hermitian);
  return std::isfinite(low.infinity_norm);
}

/// Each row is divided by its sum, and then each column by its largest entry.
bool scale_by_sums(Runtime& runtime, LowFactors& low) {
  low.row_scales = column_measures(runtime, low.a.view.t(), local::Measure::sum);
  low.infinity_norm = std::ranges::max(low.row_scales);
  if (!take_reciprocals(low.row_scales)) return false;
  low.col_scales = column_measures(runtime, low.a.view, local::Measure::max, low.row_scales);
  return take_reciprocals(low.col_scales);
}

/// Rounds R A C to single precision. It reads A directly if A is distributed and stored like the
/// copy, and otherwise redistributes it one strip at a time.
void demote(Runtime& runtime, const LowFactors& low) {
  const View& a = low.a.view;
  const View& to = low.factors.view();
  GridExecutor& executor = runtime.backend_executor(to);
  const bool is_alike = a.is_distributed_like(to) && executor.can_access(a.local) &&
                        a.local.transposed == to.local.transposed;
  const Index width = to.cols.block * to.cols.ranks;
  Workspace workspace = executor.workspace();
  Block strip, row_scales, col_scales;
  agree_on(runtime.comm(), [&] {
    strip = workspace.on_device(a.type(), is_alike ? 0 : to.local.rows,
                                std::min(to.cols.block, to.local.cols));
    row_scales = local_part(executor, workspace, to.rows, low.row_scales);
    col_scales = local_part(executor, workspace, to.cols, low.col_scales);
  });

  for (const Range columns : pieces_of(to.all_cols(), width)) {
    const Range rows = to.rows_from(low.is_hermitian() ? columns.begin : 0);
    View from = a.sub(rows, columns);
    const View part = to.sub(rows, columns);
    if (!is_alike) {
      executor.synchronize();
      from = part;
      from.local = strip.shaped_like(part.local);
      redistribute(runtime, a.sub(rows, columns), from);
    }
    if (!executor.is_member()) continue;
    local::Demote op{from.local.stored(), row_scales.rows_from(to.rows.local(rows.begin)),
                     col_scales.sub(to.cols.local(columns.begin), 0, part.local.cols, 1),
                     part.local.stored()};
    if (part.local.transposed) std::swap(op.row_scales, op.col_scales);
    executor.panel_lane().submit(op);
  }
  executor.synchronize();
}

}  // namespace

double LowFactors::one_norm(Runtime& runtime) {
  if (!known_one_norm) known_one_norm = norm(runtime, Norm::one, a.view);
  return *known_one_norm;
}

std::shared_ptr<LowFactors> prepare_low_factors(Runtime& runtime, Method method, const View& a,
                                                const FactorOptions& options) {
  Factors planned = plan_copy(runtime, method, a, Precision::mixed, options);
  Working for_products = upload_if_fits(runtime, a, planned);
  auto low = std::make_shared<LowFactors>(LowFactors{std::move(for_products), std::move(planned)});
  if (!(low->is_hermitian() ? scale_by_diagonal : scale_by_sums)(runtime, *low)) return nullptr;
  low->factors.working =
      allocate_aligned(runtime, low->factors.view(),
                       low->is_hermitian() ? local::Extent::triangle : local::Extent::whole);
  demote(runtime, *low);
  if (!low->is_hermitian())
    low->scaled_infinity_norm = norm(runtime, Norm::infinity, low->factors.view());
  return low;
}

}  // namespace rubato::dist
