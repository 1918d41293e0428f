#include "dist/eigen/standard_form.hpp"

#include "dist/blas/diagonal.hpp"
#include "dist/blas/elementwise.hpp"
#include "dist/blas/multiply.hpp"
#include "dist/blas/triangular.hpp"
#include "dist/redistribute/temporary.hpp"

namespace rubato::dist {

void to_standard_form(Runtime& runtime, Pencil pencil, const Triangle& a, const Triangle& l) {
  const Working x = working_copy_of(runtime, a.a);
  const Working moved = on_best_device(runtime, l.a, l.order());
  const Triangle factor{moved.view, l.uplo};
  mirror(runtime, x.view, a.uplo);
  // X = inv(L) X or L^H X, and then the same for X^H.
  for (const View& side : {x.view, x.view.adjoint()}) {
    if (pencil == Pencil::a_and_b) {
      solve_triangular(runtime, 1, factor, side);
    } else {
      multiply_triangular(runtime, 1, factor.adjoint(), side);
    }
  }
  make_diagonal_real(runtime, x.view);
  add(runtime, 1, x.view, 0, a.a, a.part());
}

}  // namespace rubato::dist
