// The work that an eigensolver's rate is counted in.
#pragma once

#include "rubato/types.hpp"

namespace rubato::app {

/// That of one reduction to tridiagonal form and one back-transformation, whatever the method.
constexpr double eig_operations(Index order, bool is_complex, Index vectors) {
  const auto n = static_cast<double>(order);
  return (is_complex ? 4 : 1) * n * n * (4 * n / 3 + 2 * static_cast<double>(vectors));
}

}  // namespace rubato::app
