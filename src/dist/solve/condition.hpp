// What factors tell of their matrix. All of it is collective over the context.
#pragma once

#include <functional>

#include "dist/sweep/factors.hpp"

namespace rubato::dist {

double reciprocal_condition(Runtime& runtime, const Factors& factors,
                            std::optional<double> norm_of_a);
double log_abs_det(Runtime& runtime, const Factors& factors);

/// An estimate from below of the 1-norm of an operator with the shape and type of `square`.
double estimate_norm(Runtime& runtime, const View& square,
                     const std::function<void(Op, const View& vector)>& apply);

}  // namespace rubato::dist
