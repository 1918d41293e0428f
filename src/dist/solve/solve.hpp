// Solving with factors. All of it is collective, and takes matrices in any layout and memory.
#pragma once

#include "dist/sweep/factors.hpp"

namespace rubato::dist {

/// B = inv(op(A)) B, after Cholesky or LU of a square A. After QR, with R for A.
void apply_inverse(Runtime& runtime, const Factors& factors, Op op, const View& b);

/// The same after LU, for a B in memory. A transposing `op` skips its first rows, that are `zeros`.
void solve_by_lu(Runtime& runtime, const Factors& lu, Op op, const View& b, Index zeros = 0);

/// After QR of a tall A: least squares, or with a transposing `op` the solution of least norm.
void solve_by_qr(Runtime& runtime, const Factors& qr, Op op, const View& b, const View& x);

/// C = op(Q) C or C op(Q).
void apply_q(Runtime& runtime, const Factors& qr, Side side, Op op, const View& c);

void form_q(Runtime& runtime, const Factors& qr, const View& q);
/// For a Q that overlaps the caller's matrix of the factors.
void form_q_in_place(Runtime& runtime, Factors& qr, const View& q);

}  // namespace rubato::dist
