#include "api/factor_modes.hpp"

#include <cmath>

#include "api/access.hpp"
#include "dist/blas/norms.hpp"
#include "dist/driver/factor.hpp"
#include "dist/solve/condition.hpp"
#include "dist/solve/refinement.hpp"
#include "dist/solve/solve.hpp"
#include "power/control/coordinator.hpp"
#include "support/text.hpp"

namespace rubato::api {

namespace {

using dist::Factors;
using dist::Runtime;
using dist::View;

/// Returns null if the frequency coordinator is off.
std::unique_ptr<power::Coordinator> make_coordinator(Runtime& runtime,
                                                     const FactorOptions& options) {
  const PowerMode mode = power_for(runtime, options);
  return mode == PowerMode::off ? nullptr : std::make_unique<power::Coordinator>(runtime, mode);
}

/// Returns the result of `work`. If that runs out of memory, it warns and returns nothing.
template <class Work>
auto if_it_fits(Runtime& runtime, Work work) -> std::optional<decltype(work())> {
  try {
    return work();
  } catch (const OutOfMemory&) {
    runtime.warn_once(mixed_does_not_fit);
    return {};
  }
}

/// Returns null if the single-precision factorization breaks down.
std::shared_ptr<dist::LowFactors> factor_low(Runtime& runtime, Method method, const View& a,
                                             const FactorOptions& options) {
  auto low = dist::prepare_low_factors(runtime, method, a, options);
  if (!low) return nullptr;
  Factors& factors = low->factors;
  const View copy = factors.view();
  dist::compute_factors(runtime, factors, copy, options, nullptr,
                        make_coordinator(runtime, options).get());
  return factors.info == 0 ? low : nullptr;
}

/// Returns true if refinement with the single-precision factors has solved the system.
bool try_refine(Runtime& runtime, Factors& factors, Op op, const View& b, Index& iterations) {
  if (!factors.mixed.low) return false;
  // For an upper triangle, the factors are those of A's transpose, which is A's conjugate.
  const View x = factors.is_upper ? b.conj() : b;
  const auto refined =
      if_it_fits(runtime, [&] { return refine(runtime, *factors.mixed.low, op, x); });
  if (refined) iterations = refined->iterations;
  return refined && refined->has_converged;
}

}  // namespace

void check_observers(const Runtime& runtime, const FactorOptions& options) {
  require(runtime.comm().all(std::ranges::count(options.observers, nullptr) == 0),
          "an observer is null");
}

PowerMode power_for(const Runtime& runtime, const FactorOptions& options) {
  return options.power.value_or(runtime.options().power.value_or(PowerMode::off));
}

void warn_of_full_speed(Runtime& runtime, Method method, const FactorOptions& options) {
  const PowerMode power = power_for(runtime, options);
  if (power != PowerMode::race && power != PowerMode::reclaim) return;
  runtime.warn_once(concat(to_string(method),
                           " runs at full speed: the frequency coordinator does not cover it"));
}

const char* obstacle_to_mixed(Method method, const dist::View& a, const FactorOptions& options) {
  if ((method != Method::lu && method != Method::cholesky) || a.rows.size != a.cols.size)
    return "it is for LU and Cholesky of a square matrix";
  if (a.type() == single_type(a.type())) return "it is for double and double complex";
  return options.checkpoint != nullptr ? "it keeps no checkpoints" : nullptr;
}

bool asks_for_mixed(const Runtime& runtime, const FactorOptions& options) {
  return (options.precision ? options.precision : runtime.options().precision) == Precision::mixed;
}

Precision settle_precision(Runtime& runtime, Method method, const View& a,
                           const FactorOptions& options) {
  if (!asks_for_mixed(runtime, options) || a.rows.size == 0) return Precision::full;
  const char* obstacle = obstacle_to_mixed(method, a, options);
  if (obstacle != nullptr) runtime.warn_once(concat("mixed precision is not used: ", obstacle));
  return obstacle == nullptr ? Precision::mixed : Precision::full;
}

Factors factor_in_full(Runtime& runtime, Method method, const View& a, Uplo uplo,
                       const FactorOptions& options, const dist::Scaling& scaling,
                       Symmetry symmetry) {
  require(options.checkpoint == nullptr || traits_of(method).can_be_saved, "the method ",
          to_string(method), " keeps no checkpoints");
  dist::CheckpointStore* checkpoint_store =
      options.checkpoint != nullptr ? &PrivateAccess::checkpoint_store(*options.checkpoint)
                                    : nullptr;
  Factors factors = dist::prepare_factors(runtime, method, a, uplo, options);
  factors.scaling = scaling;
  if (has_imaginary_part(a.type())) factors.d.symmetry = symmetry;
  // The coordinator knows only the schedule of the shared sweep.
  const bool is_covered = method != Method::ldl;
  if (!is_covered) warn_of_full_speed(runtime, method, options);
  const auto coordinator = is_covered ? make_coordinator(runtime, options) : nullptr;
  dist::compute_factors(runtime, factors, dist::lower_view(a, uplo), options, checkpoint_store,
                        coordinator.get());
  return factors;
}

std::optional<Factors> factor_in_single(Runtime& runtime, Method method, const View& a, Uplo uplo,
                                        const FactorOptions& options) {
  const View lower = dist::lower_view(a, uplo);
  const auto low = if_it_fits(runtime, [&] {
                     return factor_low(runtime, method, lower, options);
                   }).value_or(nullptr);
  if (!low) return {};

  Factors factors;
  factors.method = method;
  factors.working.view = lower;
  factors.is_upper = uplo == Uplo::upper;
  factors.plan = low->factors.plan;
  factors.plan.copied = true;
  factors.run.power = low->factors.run.power;
  factors.mixed.low = low;
  factors.mixed.refinement.emplace();
  factors.mixed.deferred = options;
  // The observers may no longer exist when the fallback to full precision runs.
  factors.mixed.deferred->observers.clear();
  return factors;
}

Factors factor(Runtime& runtime, Method method, const View& a, Uplo uplo,
               const FactorOptions& options) {
  check_observers(runtime, options);
  if (settle_precision(runtime, method, a, options) == Precision::full)
    return factor_in_full(runtime, method, a, uplo, options);
  if (auto low = factor_in_single(runtime, method, a, uplo, options)) return std::move(*low);
  Factors factors = factor_in_full(runtime, method, a, uplo, options);
  factors.mixed.refinement = {.fell_back = true};
  return factors;
}

void fall_back(Runtime& runtime, Factors& factors) {
  factors.require_present();
  if (!factors.mixed.deferred) return;
  factors.mixed.low.reset();
  const View a = factors.is_upper ? factors.view().t() : factors.view();
  const Index iterations = factors.mixed.refinement.value().iterations;
  try {
    factors = factor_in_full(runtime, factors.method, a,
                             factors.is_upper ? Uplo::upper : Uplo::lower, *factors.mixed.deferred);
  } catch (const OutOfMemory&) {
    throw;  // A is intact, so the next call may try again.
  } catch (const Error&) {
    factors.is_overwritten = true;
    throw;
  }
  factors.mixed.refinement = {iterations, true};
}

void solve(Runtime& runtime, Factors& factors, Op op, const View& b) {
  factors.require_ok();
  if (factors.mixed.refinement) {
    factors.mixed.refinement->iterations = 0;
    if (try_refine(runtime, factors, op, b, factors.mixed.refinement->iterations)) return;
    fall_back(runtime, factors);
    factors.require_ok();
  }
  dist::apply_inverse(runtime, factors, op, b);
}

double reciprocal_condition(Runtime& runtime, Factors& factors, std::optional<double> norm_of_a) {
  require(!(norm_of_a.value_or(0) < 0), "a norm cannot be negative");
  // Each solve is refined, because single-precision factors cannot tell a singular matrix from one
  // of condition 1e8.
  bool has_converged = factors.mixed.low != nullptr;
  if (has_converged) {
    const double estimate =
        dist::estimate_norm(runtime, factors.view(), [&](Op op, const View& vector) {
          Index iterations = 0;
          has_converged = has_converged && try_refine(runtime, factors, op, vector, iterations);
        });
    if (has_converged)
      return 1 / estimate / (norm_of_a ? *norm_of_a : factors.mixed.low->one_norm(runtime));
  }
  fall_back(runtime, factors);
  return dist::reciprocal_condition(runtime, factors, norm_of_a);
}

}  // namespace rubato::api
