// Least squares after QR with column pivoting.
#pragma once

#include "dist/sweep/factors.hpp"

namespace rubato::dist {

/// Collective. The solution of least norm, for A cut to its rank. B and X are apart.
void solve_by_qrcp(Runtime& runtime, Factors& qrcp, const View& b, const View& x);

}  // namespace rubato::dist
