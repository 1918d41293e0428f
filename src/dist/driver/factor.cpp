#include "dist/driver/factor.hpp"

#include <cmath>

#include "dist/blas/diagonal.hpp"
#include "dist/blas/norms.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/driver/planner.hpp"
#include "dist/driver/slab_driver.hpp"
#include "dist/redistribute/redistribute.hpp"

namespace rubato::dist {

namespace {

/// Returns LAPACK's `info`: the first pivot, from 1, that is zero or, for Cholesky, not positive.
Index first_bad_pivot(Method method, const std::vector<Number>& diagonal) {
  const auto bad = std::find_if(diagonal.begin(), diagonal.end(), [&](Number pivot) {
    return traits_of(method).is_hermitian ? !(pivot.real() > 0) : pivot == 0.0;
  });
  return bad == diagonal.end() ? 0 : bad - diagonal.begin() + 1;
}

/// Allocates the workspace and runs the driver. A is unchanged if memory runs out.
void run_driver(Runtime& runtime, Factors& factors, const View& origin, FactorOptions options,
                CheckpointStore* checkpoints, CollectiveObserver* coordinator) {
  const View& working = factors.view();
  GridExecutor& executor = runtime.backend_executor(working);
  Workspace workspace = executor.workspace();
  const auto driver = agree_on(runtime.comm(), [&] {
    return std::make_unique<SlabDriver>(executor, workspace, factors, origin);
  });
  // Cholesky stops at a bad pivot. The other methods run on, and zeros are looked for afterwards.
  std::optional<DiagonalReader> diagonal;
  if (!factors.traits().is_hermitian) diagonal.emplace(runtime, working);

  if (factors.run.resumed_from) checkpoints->load(runtime, factors);
  if (coordinator != nullptr) {
    coordinator->set_up(working);
    options.observers.push_back(coordinator);
  }
  driver->run(runtime, options, checkpoints);
  if (diagonal) factors.info = first_bad_pivot(factors.method, diagonal->read());
}

/// Among columns that differ widely in size, the rounding errors of the large ones hide the small
/// ones. So the default rule for the rank works on A C, where the powers of two in C give the
/// columns similar norms. Returns their exponents, or nothing if A is left as it is.
std::vector<double> equilibrate_for_rank(Runtime& runtime, const View& a, RankSearch& search) {
  const RankOptions& options = search.options;
  if (options.tolerance || options.max_rank || options.complete) return {};
  std::vector<double> sizes = agree_on(runtime.comm(), [&] { return search.column_norms; });
  for (double& size : sizes) size = std::logb(size);
  if (spread_of(sizes) <= -std::log2(epsilon_of(a.type())) / 3) return {};
  std::vector<double> exponents = exponents_for(sizes, a.type());
  scale(runtime, a, {.cols = exponents});
  search.column_norms = column_norms(runtime, a);
  return exponents;
}

/// A C P = Q R gives A P = Q (R inv(D)), where D = P^T C P. The reflectors stay as they are.
void unscale_r(Runtime& runtime, const Factors& qrcp, std::vector<double> exponents) {
  for (Index j = 0; j < std::ssize(qrcp.pivots); ++j)
    std::swap(exponents[j], exponents[qrcp.pivots[j] - 1]);
  const std::vector<double> inverse = negated(exponents);
  const View& r = qrcp.view();
  const Index factored = qrcp.search.factored;
  scale(runtime, r.columns({0, factored}), {.cols = std::span(inverse).first(factored)},
        local::Part::upper);
  scale(runtime, r.columns({factored, r.cols.size}),
        {.cols = std::span(inverse).subspan(factored)});
}

}  // namespace

Factors prepare_factors(Runtime& runtime, Method method, const View& a, Uplo uplo,
                        const FactorOptions& options) {
  Factors factors = plan_factors(runtime, method, lower_view(a, uplo), options);
  factors.is_upper = uplo == Uplo::upper;
  if (factors.plan.copied) factors.working = allocate(runtime, factors.view());
  return factors;
}

void compute_factors(Runtime& runtime, Factors& factors, const View& lower, FactorOptions options,
                     CheckpointStore* checkpoints, CollectiveObserver* coordinator) try {
  const View& working = factors.view();
  agree_on(runtime.comm(), [&] { factors.resize_vectors(); });
  const bool resumes = checkpoints != nullptr && checkpoints->open(runtime, lower, factors);
  if (resumes) factors.run.resumed_from = factors.state.factored();

  const bool streamed = is_streamed(runtime, lower, factors);
  if (factors.plan.copied && !streamed) redistribute(runtime, lower, working);
  // The driver takes ||A||_1 as it loads the columns, but a checkpoint is about to overwrite them.
  if (resumes && factors.has_rcond_of_a())
    factors.norm_of_a = one_norm(runtime, working, structure_for(factors.method));

  run_driver(runtime, factors, streamed ? lower : working, std::move(options), checkpoints,
             coordinator);

  if (checkpoints != nullptr && factors.info == 0) checkpoints->stop_if_asked(runtime, factors);
  if (!streamed) write_back(runtime, factors.working, lower);
  if (coordinator != nullptr) factors.run.power = std::exchange(coordinator, nullptr)->tear_down();
} catch (const CommunicationError&) {
  throw;  // Not all ranks may be here, so no collective can follow.
} catch (const Error&) {
  if (coordinator != nullptr) coordinator->tear_down();
  throw;
}

Factors factor(Runtime& runtime, Method method, const View& a, const FactorOptions& options) {
  Factors factors = prepare_factors(runtime, method, a, Uplo::lower, options);
  compute_factors(runtime, factors, a, options, nullptr, nullptr);
  return factors;
}

Factors factor_qrcp(Runtime& runtime, const View& a, const RankOptions& rank,
                    const FactorOptions& options) {
  Factors factors = prepare_factors(runtime, Method::qrcp, a, Uplo::lower, options);
  RankSearch& search = factors.search;
  agree_on(runtime.comm(), [&] {
    factors.resize_vectors();
    search.options = rank;
  });
  search.tolerance = rank.tolerance.value_or(epsilon_of(a.type()));
  if (factors.plan.copied) redistribute(runtime, a, factors.view());
  search.column_norms = column_norms(runtime, factors.view());

  const std::vector<double> exponents = equilibrate_for_rank(runtime, factors.view(), search);
  run_driver(runtime, factors, factors.view(), options, nullptr, nullptr);
  if (!exponents.empty()) unscale_r(runtime, factors, exponents);

  // A zero on the diagonal is no failure here, unless it is in a column that the caller put first.
  search.first_zero = factors.info;
  factors.info = search.rank < std::ssize(rank.leading) ? search.rank + 1 : 0;
  write_back(runtime, factors.working, a);
  return factors;
}

Factors adopt(Runtime& runtime, Method method, const View& a, const Adoption& adoption, Uplo uplo) {
  Factors factors = prepare_factors(runtime, method, a, uplo, {.block = adoption.block});
  const View lower = lower_view(a, uplo);
  const Index order = std::min(a.rows.size, a.cols.size);
  factors.state = {order, {{lower.all_cols(), order, order}}};
  factors.plan.pivoting.reset();
  factors.plan.column_by_column = false;
  if (factors.plan.copied) redistribute(runtime, lower, factors.view());
  if (adoption.checks_diagonal)
    factors.info = first_bad_pivot(method, DiagonalReader(runtime, factors.view()).read());
  return factors;
}

bool is_streamed(Runtime& runtime, const View& a, const Factors& factors) {
  // With column pivoting, no column is final before the last interchange.
  return factors.plan.copied && !factors.plan.out_of_core && !factors.run.resumed_from &&
         !factors.traits().needs_all_columns() &&
         !runtime.backend_executor(factors.view()).can_access(a.local) &&
         a.is_distributed_like(factors.view());
}

}  // namespace rubato::dist
