// The condition and the determinant of a matrix, computed from its factors. All calls are
// collective over the context.
#pragma once

#include <functional>

#include "dist/sweep/factors.hpp"

namespace rubato::dist {

/// Estimates 1 / (|A| |inv(A)|) in the 1-norm. After QR, it uses R in place of A.
double reciprocal_condition(Runtime& runtime, const Factors& factors,
                            std::optional<double> norm_of_a);

/// det A = sign exp(log_abs)
struct Determinant {
  double log_abs;
  Number sign;
};

Determinant determinant(Runtime& runtime, const Factors& factors);

/// Estimates from below the 1-norm of an operator that has the shape and type of `square`.
double estimate_norm(Runtime& runtime, const View& square,
                     const std::function<void(Op, const View& vector)>& apply);

}  // namespace rubato::dist
