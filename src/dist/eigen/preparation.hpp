// Brings the caller's matrix into the form that the eigensolver starts from. All calls are
// collective, and take a matrix in the back end's memory.
#pragma once

#include "dist/context/runtime.hpp"

namespace rubato::dist {

/// Scales A by a power of two, which it returns, so that its largest entry is near 1. Returns
/// nothing if an entry is not finite.
std::optional<double> normalize(Runtime& runtime, const View& a);

/// Records that A was replaced by factor (A - mean I).
struct Shift {
  double mean = 0;
  double factor = 1;
};

/// If all diagonal entries of a normalized A are near their mean, subtracts the mean, which is then
/// exact, and normalizes A again. The reduction's errors then scale with the smaller norm.
Shift shift_diagonal(Runtime& runtime, const View& a);

}  // namespace rubato::dist
