// Both routines halve L into [L11 0; L21 L22] until it is small. They then work on a square copy,
// which takes three times the arithmetic but few steps.
#include "dist/blas/triangular_inverse.hpp"

#include "dist/blas/diagonal.hpp"
#include "dist/blas/elementwise.hpp"
#include "dist/blas/hermitian.hpp"
#include "dist/blas/triangular.hpp"
#include "dist/redistribute/working.hpp"

namespace rubato::dist {

namespace {

struct Halves {
  Triangle l11;
  View l21;
  Triangle l22;
};

/// Returns nothing if L is small.
std::optional<Halves> halves_of(const Runtime& runtime, const Triangle& l) {
  const Index leaf = runtime.tuning().inverse_leaf * std::max(l.a.rows.ranks, l.a.cols.ranks);
  if (l.order() <= leaf) return {};
  const Range first{0, middle_of(l.a, l.a.all_cols(), leaf)};
  const Range second = l.a.rows_from(first.end);
  return Halves{l.sub(first), l.a.sub(second, first), l.sub(second)};
}

/// Returns a matrix like A that is not in a file.
Working leaf_like(Runtime& runtime, View a) {
  if (a.local.on_disk()) a.local.memory = Memory::host;
  return allocate(runtime, a);
}

}  // namespace

void invert_triangle(Runtime& runtime, const Triangle& t) {
  if (t.uplo == Uplo::upper) return invert_triangle(runtime, t.t());
  if (const std::optional<Halves> halves = halves_of(runtime, t)) {
    const auto& [l11, l21, l22] = *halves;
    // X22 = inv(L22), X21 = -(X22 L21) inv(L11) and X11 = inv(L11)
    invert_triangle(runtime, l22);
    multiply_triangular(runtime, -1, l22, l21);
    solve_triangular(runtime, 1, l11.t(), l21.t());
    return invert_triangle(runtime, l11);
  }
  // X = I inv(L)
  const Working x = leaf_like(runtime, t.a);
  set_to_identity(runtime, x.view, 0);
  solve_triangular(runtime, 1, t.t(), x.view.t());
  add(runtime, 1, x.view, 0, t.a, t.part());
}

void multiply_by_own_adjoint(Runtime& runtime, const View& l) {
  if (const std::optional<Halves> halves = halves_of(runtime, {l})) {
    const auto& [l11, l21, l22] = *halves;
    // X11 = L11^H L11 + L21^H L21, X21 = L22^H L21 and X22 = L22^H L22
    multiply_by_own_adjoint(runtime, l11.a);
    rank_k_update(runtime, Symmetry::hermitian, 1, l21.adjoint(), 1, l11);
    multiply_triangular(runtime, 1, l22.adjoint(), l21);
    return multiply_by_own_adjoint(runtime, l22.a);
  }
  // X = L^H L
  const Working x = leaf_like(runtime, l);
  set_to_zero(runtime, x.view);
  add(runtime, 1, l, 0, x.view, Part::lower);
  multiply_triangular(runtime, 1, Triangle{l}.adjoint(), x.view);
  add(runtime, 1, x.view, 0, l, Part::lower);
  make_diagonal_real(runtime, l);
}

}  // namespace rubato::dist
