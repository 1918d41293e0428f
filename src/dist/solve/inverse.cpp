// Both inverses are computed by rows, as in LAPACK, which makes X A - I small.
#include "dist/solve/inverse.hpp"

#include "dist/blas/elementwise.hpp"
#include "dist/blas/triangular_inverse.hpp"
#include "dist/redistribute/column_batches.hpp"
#include "dist/redistribute/redistribute.hpp"
#include "dist/redistribute/temporary.hpp"
#include "dist/solve/solve.hpp"

namespace rubato::dist {

namespace {

/// Solves for batches of the identity's columns. The solves skip its zeros, so the operation count
/// is LAPACK's.
void invert_lu(Runtime& runtime, const Factors& lu, const View& inverse) {
  const View& a = lu.view();
  const Index most = std::max(4 * runtime.tuning().block.most, a.cols.block);
  for (const Range batch : pieces_of(a.rows_from(0), most)) {
    in_pieces_that_fit(batch, [&](Range rows) {
      // These rows of inv(A) are columns of inv(A^T).
      const Working x = allocate_beside(runtime, a.t(), rows.size());
      set_to_identity(runtime, x.view, rows.begin);
      solve_by_lu(runtime, lu, Op::transpose, x.view, rows.begin);
      redistribute(runtime, x.view, inverse.t().columns(rows));
    });
  }
}

}  // namespace

void invert(Runtime& runtime, Factors& factors, const View& given) {
  require(factors.method == Method::lu || factors.method == Method::cholesky,
          "there is no inverse by ", factors.traits().name);
  if (factors.method == Method::cholesky) {
    // inv(L L^H) = inv(L)^H inv(L)
    factors.is_overwritten = true;
    invert_triangle(runtime, {factors.view()});
    multiply_by_own_adjoint(runtime, factors.view());
    if (factors.plan.copied)
      add(runtime, 1, factors.view(), 0, factors.is_upper ? given.t() : given, Part::lower);
    return;
  }
  const Working inverse =
      factors.plan.copied ? Working{given, nullptr} : temporary_like(runtime, factors.view());
  factors.is_overwritten = true;
  invert_lu(runtime, factors, inverse.view);
  write_back(runtime, inverse, given);
}

}  // namespace rubato::dist
