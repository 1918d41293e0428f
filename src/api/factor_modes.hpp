// Computes the factors for a public call: under the frequency coordinator, and in mixed precision
// with a fallback to full precision. All calls are collective.
#pragma once

#include "dist/sweep/factors.hpp"

namespace rubato::api {

/// Throws InvalidArgument if an observer is null on any rank.
void check_observers(const dist::Runtime& runtime, const FactorOptions& options);

PowerMode power_for(const dist::Runtime& runtime, const FactorOptions& options);
/// Warns if lower clocks are asked for, with a method that the coordinator does not cover.
void warn_of_full_speed(dist::Runtime& runtime, Method method, const FactorOptions& options);

/// Returns the reason why a problem cannot be solved in mixed precision, or null if it can.
const char* obstacle_to_mixed(Method method, const dist::View& a, const FactorOptions& options);
bool asks_for_mixed(const dist::Runtime& runtime, const FactorOptions& options);
/// Returns `mixed` if that is both requested and possible. It warns if it is
/// requested but impossible.
Precision settle_precision(dist::Runtime& runtime, Method method, const dist::View& a,
                           const FactorOptions& options);

inline constexpr const char* mixed_does_not_fit =
    "mixed precision does not fit in memory, and falls back to full precision";

/// Factors A in place. `scaling` records how A has already been scaled.
dist::Factors factor_in_full(dist::Runtime& runtime, Method method, const dist::View& a, Uplo uplo,
                             const FactorOptions& options, const dist::Scaling& scaling = {},
                             Symmetry symmetry = Symmetry::hermitian);
/// Factors a copy. The result is unset if that does not fit, or if single precision breaks down.
std::optional<dist::Factors> factor_in_single(dist::Runtime& runtime, Method method,
                                              const dist::View& a, Uplo uplo,
                                              const FactorOptions& options);
/// Takes the precision that the options ask for, and full precision if mixed fails.
dist::Factors factor(dist::Runtime& runtime, Method method, const dist::View& a, Uplo uplo,
                     const FactorOptions& options);

/// Factors A in full precision, if mixed precision has deferred that.
void fall_back(dist::Runtime& runtime, dist::Factors& factors);

/// B = inv(op(A)) B. If the factors are not `ok`, it throws NumericalError and leaves B unchanged.
void solve(dist::Runtime& runtime, dist::Factors& factors, Op op, const dist::View& b);

double reciprocal_condition(dist::Runtime& runtime, dist::Factors& factors,
                            std::optional<double> norm_of_a);

}  // namespace rubato::api
