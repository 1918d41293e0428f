// Solves with computed factors. All calls are collective, and take matrices in any
// layout and memory.
#pragma once

#include "dist/sweep/factors.hpp"

namespace rubato::dist {

/// B = inv(op(A)) B, after Cholesky, LDL^T or LU of a square A. After QR, it is B = inv(op(R)) B.
void apply_inverse(Runtime& runtime, const Factors& factors, Op op, const View& b);

/// B = inv(op(A)) B after LU, for a B in memory. The first `zeros` rows of B must be zero, and a
/// transposing `op` skips them.
void solve_by_lu(Runtime& runtime, const Factors& lu, Op op, const View& b, Index zeros = 0);

/// Solves with the QR of a tall A. X is the least-squares solution, or for a transposing `op` the
/// solution of least norm.
void solve_by_qr(Runtime& runtime, const Factors& qr, Op op, const View& b, const View& x);

/// C = op(Q) C or C op(Q).
void apply_q(Runtime& runtime, const Factors& qr, Side side, Op op, const View& c);

void form_q(Runtime& runtime, const Factors& qr, const View& q);
/// Forms a Q that overlaps the caller's matrix, which holds the factors.
void form_q_in_place(Runtime& runtime, Factors& qr, const View& q);

}  // namespace rubato::dist
