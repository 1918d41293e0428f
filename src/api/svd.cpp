#include "rubato/svd.hpp"

#include "api/arguments.hpp"
#include "dist/blas/elementwise.hpp"
#include "dist/blas/multiply.hpp"
#include "dist/eigen/singular_values.hpp"
#include "dist/redistribute/redistribute.hpp"

namespace rubato {

namespace {

template <Scalar T>
void require_shape(const char* name, const Matrix<T>& matrix, Index rows, Index cols) {
  require(matrix.rows() == rows && matrix.cols() == cols, name, " is ", api::shape_of(matrix),
          ", and must be ", rows, " x ", cols);
}

}  // namespace

template <Scalar T>
std::vector<double> singular_values(const Matrix<T>& a) {
  return svd<T>(a, nullptr, nullptr);
}

template <Scalar T>
std::vector<double> svd(const Matrix<T>& a, const std::type_identity_t<Matrix<T>>* u,
                        const std::type_identity_t<Matrix<T>>* v) {
  const dist::Call call = api::enter(a.context(), "svd", a, u != nullptr ? "with U" : "without U",
                                     u != nullptr ? *u : a, v != nullptr ? "with V" : "without V",
                                     v != nullptr ? *v : a);
  const Index k = std::min(a.rows(), a.cols());
  if (u != nullptr) require_shape("svd: U", *u, a.rows(), k);
  if (v != nullptr) require_shape("svd: V", *v, a.cols(), k);
  if (u != nullptr && v != nullptr) api::require_apart("svd", *u, *v);
  if (k == 0) return {};
  dist::Runtime& runtime = runtime_of(a.context());
  const dist::Svd found = dist::decompose(runtime, api::view_of(a), {u != nullptr, v != nullptr});
  if (u != nullptr) redistribute(runtime, found.u.view, api::view_of(*u));
  if (v != nullptr) redistribute(runtime, found.v.view, api::view_of(*v));
  return found.values;
}

template <Scalar T>
std::vector<double> polar(const Matrix<T>& a, const Matrix<T>& w, const Matrix<T>& h) {
  const dist::Call call = api::enter(a.context(), "polar", a, w, h);
  require_shape("polar: W", w, a.rows(), a.cols());
  require_shape("polar: H", h, a.cols(), a.cols());
  api::require_apart("polar", h, w, a);
  dist::Runtime& runtime = runtime_of(a.context());
  if (a.rows() == 0 || a.cols() == 0) {
    set_to_zero(runtime, api::view_of(h));
    return {};
  }
  const dist::Svd found = dist::decompose(runtime, api::view_of(a), {true, true});
  // W = U V^H, and H = W^H A. W is kept apart from A until H is formed.
  const dist::Working unitary =
      dist::new_working_matrix(runtime, local::type_of<T>(), a.rows(), a.cols());
  dist::multiply(runtime, 1, found.u.view, found.v.view.adjoint(), 0, unitary.view);
  dist::multiply(runtime, 1, unitary.view.adjoint(), api::view_of(a), 0, api::view_of(h),
                 local::Part::lower);
  dist::mirror(runtime, api::view_of(h), Uplo::lower);
  redistribute(runtime, unitary.view, api::view_of(w));
  return found.values;
}

#define RUBATO_INSTANTIATE(T)                                                             \
  template std::vector<double> singular_values(const Matrix<T>&);                         \
  template std::vector<double> svd(const Matrix<T>&, const Matrix<T>*, const Matrix<T>*); \
  template std::vector<double> polar(const Matrix<T>&, const Matrix<T>&, const Matrix<T>&);
RUBATO_FOR_EACH_SCALAR(RUBATO_INSTANTIATE)
#undef RUBATO_INSTANTIATE

}  // namespace rubato
