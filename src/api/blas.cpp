#include "rubato/blas.hpp"

#include "api/arguments.hpp"
#include "dist/blas/diagonal.hpp"
#include "dist/blas/hermitian.hpp"
#include "dist/blas/multiply.hpp"
#include "dist/blas/triangular.hpp"
#include "dist/blas/triangular_inverse.hpp"
#include "dist/eigen/standard_form.hpp"
#include "dist/redistribute/working_layouts.hpp"

namespace rubato {

using api::shape_of;
using api::view_of;

namespace {

/// A product from the right is computed as the transposed product from the left.
template <class Operand>
Operand from_left(Side side, const Operand& operand) {
  return side == Side::left ? operand : operand.t();
}

template <Scalar T>
void multiply_by_symmetric(const char* name, Symmetry symmetry, Side side, Uplo uplo, T alpha,
                           const Matrix<T>& a, const Matrix<T>& b, T beta, const Matrix<T>& c) {
  const dist::Call call = api::enter(c.context(), name, side, uplo, alpha, a, b, beta, c);
  const dist::View product = from_left(side, view_of(c));
  require(a.rows() == a.cols() && a.rows() == product.rows.size &&
              api::have_one_shape(view_of(b), view_of(c)),
          name, ": A is ", shape_of(a), ", B is ", shape_of(b), " and C is ", shape_of(c));
  api::require_apart(name, c, a, b);
  dist::multiply_symmetric(runtime_of(c.context()), symmetry, alpha,
                           from_left(side, dist::Triangle{view_of(a), uplo}),
                           from_left(side, view_of(b)), beta, product);
}

/// Without B, this is a rank-k update.
template <Scalar T>
void update_symmetric(const char* name, Symmetry symmetry, Uplo uplo, Op op, T alpha,
                      const Matrix<T>& a, const Matrix<T>* b, T beta, const Matrix<T>& c) {
  const Matrix<T>& other = b != nullptr ? *b : a;
  const dist::Call call = api::enter(c.context(), name, uplo, op, alpha, a, other, beta, c);
  const dist::View x = view_of(a).with(op);
  const dist::View y = view_of(other).with(op);
  require(c.rows() == c.cols() && c.rows() == x.rows.size && api::have_one_shape(x, y), name,
          ": op(A) is ", shape_of(x), b != nullptr ? ", op(B) is " + shape_of(y) : "", " and C is ",
          shape_of(c));
  api::require_apart(name, c, a, other);
  dist::Runtime& runtime = runtime_of(c.context());
  if (b == nullptr) return rank_k_update(runtime, symmetry, alpha, x, beta, {view_of(c), uplo});
  rank_2k_update(runtime, symmetry, alpha, x, y, beta, {view_of(c), uplo});
}

template <Scalar T, class Routine>
void apply_triangle(const char* name, Routine routine, Side side, Uplo uplo, Op op, Diag diag,
                    T alpha, const Matrix<T>& a, const Matrix<T>& b) {
  const dist::Call call = api::enter(b.context(), name, side, uplo, op, diag, alpha, a, b);
  const dist::View x = from_left(side, view_of(b));
  require(a.rows() == a.cols() && a.rows() == x.rows.size, name, ": A is ", shape_of(a),
          " and B is ", shape_of(b));
  api::require_apart(name, b, a);
  routine(runtime_of(b.context()), alpha,
          from_left(side, dist::Triangle{view_of(a), uplo, diag}.with(op)), x);
}

}  // namespace

template <Scalar T>
void gemm(Op op_a, Op op_b, Coefficient<T> alpha, const Matrix<T>& a, const Matrix<T>& b,
          Coefficient<T> beta, const Matrix<T>& c) {
  const dist::Call call = api::enter(c.context(), "gemm", op_a, op_b, alpha, a, b, beta, c);
  const dist::View left = view_of(a).with(op_a);
  const dist::View right = view_of(b).with(op_b);
  require(left.rows.size == c.rows() && left.cols.size == right.rows.size &&
              right.cols.size == c.cols(),
          "gemm: op(A) is ", shape_of(left), ", op(B) is ", shape_of(right), " and C is ",
          shape_of(c));
  api::require_apart("gemm", c, a, b);
  dist::multiply(runtime_of(c.context()), alpha, left, right, beta, view_of(c));
}

template <Scalar T>
void hemm(Side side, Uplo uplo, Coefficient<T> alpha, const Matrix<T>& a, const Matrix<T>& b,
          Coefficient<T> beta, const Matrix<T>& c) {
  multiply_by_symmetric("hemm", Symmetry::hermitian, side, uplo, alpha, a, b, beta, c);
}

template <Scalar T>
void symm(Side side, Uplo uplo, Coefficient<T> alpha, const Matrix<T>& a, const Matrix<T>& b,
          Coefficient<T> beta, const Matrix<T>& c) {
  multiply_by_symmetric("symm", Symmetry::symmetric, side, uplo, alpha, a, b, beta, c);
}

template <Scalar T>
void herk(Uplo uplo, Op op, Real<T> alpha, const Matrix<T>& a, Real<T> beta, const Matrix<T>& c) {
  update_symmetric<T>("herk", Symmetry::hermitian, uplo, op, alpha, a, nullptr, beta, c);
}

template <Scalar T>
void syrk(Uplo uplo, Op op, Coefficient<T> alpha, const Matrix<T>& a, Coefficient<T> beta,
          const Matrix<T>& c) {
  update_symmetric<T>("syrk", Symmetry::symmetric, uplo, op, alpha, a, nullptr, beta, c);
}

template <Scalar T>
void her2k(Uplo uplo, Op op, Coefficient<T> alpha, const Matrix<T>& a, const Matrix<T>& b,
           Real<T> beta, const Matrix<T>& c) {
  update_symmetric<T>("her2k", Symmetry::hermitian, uplo, op, alpha, a, &b, beta, c);
}

template <Scalar T>
void syr2k(Uplo uplo, Op op, Coefficient<T> alpha, const Matrix<T>& a, const Matrix<T>& b,
           Coefficient<T> beta, const Matrix<T>& c) {
  update_symmetric<T>("syr2k", Symmetry::symmetric, uplo, op, alpha, a, &b, beta, c);
}

template <Scalar T>
void trmm(Side side, Uplo uplo, Op op, Diag diag, Coefficient<T> alpha, const Matrix<T>& a,
          const Matrix<T>& b) {
  apply_triangle("trmm", dist::multiply_triangular, side, uplo, op, diag, alpha, a, b);
}

template <Scalar T>
void trsm(Side side, Uplo uplo, Op op, Diag diag, Coefficient<T> alpha, const Matrix<T>& a,
          const Matrix<T>& b) {
  apply_triangle("trsm", dist::solve_triangular, side, uplo, op, diag, alpha, a, b);
}

template <Scalar T>
Index trtri(Uplo uplo, Diag diag, const Matrix<T>& a) {
  const dist::Call call = api::enter(a.context(), "trtri", uplo, diag, a);
  api::require_square("trtri", a);
  dist::Runtime& runtime = runtime_of(a.context());
  if (diag == Diag::non_unit) {
    dist::DiagonalReader reader(runtime, view_of(a));
    const std::vector<local::Number>& entries = reader.read();
    if (const auto zero = std::ranges::find(entries, 0.0); zero != entries.end())
      return zero - entries.begin() + 1;
  }
  const dist::Working working = dist::to_working_layout_if_it_fits(runtime, view_of(a))
                                    .value_or(dist::Working{view_of(a), nullptr});
  dist::invert_triangle(runtime, {working.view, uplo, diag});
  write_back(runtime, working, view_of(a));
  return 0;
}

template <Scalar T>
void hegst(Pencil pencil, Uplo uplo, const Matrix<T>& a, const Matrix<T>& factor) {
  const dist::Call call = api::enter(a.context(), "hegst", pencil, uplo, a, factor);
  require(a.rows() == a.cols() && api::have_one_shape(view_of(a), view_of(factor)), "hegst: A is ",
          shape_of(a), " and the factor is ", shape_of(factor));
  api::require_apart("hegst", a, factor);
  const dist::Triangle stored{view_of(factor), uplo};
  dist::to_standard_form(runtime_of(a.context()), pencil, {view_of(a), uplo},
                         uplo == Uplo::lower ? stored : stored.adjoint());
}

#define RUBATO_INSTANTIATE(T)                                                                    \
  template void gemm<T>(Op, Op, T, const Matrix<T>&, const Matrix<T>&, T, const Matrix<T>&);     \
  template void hemm<T>(Side, Uplo, T, const Matrix<T>&, const Matrix<T>&, T, const Matrix<T>&); \
  template void symm<T>(Side, Uplo, T, const Matrix<T>&, const Matrix<T>&, T, const Matrix<T>&); \
  template void herk<T>(Uplo, Op, Real<T>, const Matrix<T>&, Real<T>, const Matrix<T>&);         \
  template void syrk<T>(Uplo, Op, T, const Matrix<T>&, T, const Matrix<T>&);                     \
  template void her2k<T>(Uplo, Op, T, const Matrix<T>&, const Matrix<T>&, Real<T>,               \
                         const Matrix<T>&);                                                      \
  template void syr2k<T>(Uplo, Op, T, const Matrix<T>&, const Matrix<T>&, T, const Matrix<T>&);  \
  template void trmm<T>(Side, Uplo, Op, Diag, T, const Matrix<T>&, const Matrix<T>&);            \
  template void trsm<T>(Side, Uplo, Op, Diag, T, const Matrix<T>&, const Matrix<T>&);            \
  template Index trtri(Uplo, Diag, const Matrix<T>&);                                            \
  template void hegst(Pencil, Uplo, const Matrix<T>&, const Matrix<T>&);
RUBATO_FOR_EACH_SCALAR(RUBATO_INSTANTIATE)
#undef RUBATO_INSTANTIATE

}  // namespace rubato
