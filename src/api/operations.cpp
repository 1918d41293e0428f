#include "rubato/operations.hpp"

#include <numeric>

#include "api/arguments.hpp"
#include "dist/blas/diagonal.hpp"
#include "dist/blas/elementwise.hpp"
#include "dist/blas/norms.hpp"
#include "dist/redistribute/redistribute.hpp"
#include "dist/redistribute/strips.hpp"

namespace rubato {

using api::shape_of;
using api::view_of;

namespace {

/// Views an array on one rank as a matrix of A's size that consists of one block.
template <Scalar T>
Matrix<T> whole_on(int root, const Matrix<T>& a, T* array, Index ld, Memory memory) {
  const dist::Call call = api::enter(a.context(), "gather or scatter", a, root);
  const dist::Grid& grid = runtime_of(a.context()).grid();
  const auto position = narrow(std::ranges::find(grid.ranks, root) - grid.ranks.begin());
  require(position < std::ssize(grid.ranks), "the root, rank ", root, ", is not in the grid");
  const Layout layout{a.rows(),
                      a.cols(),
                      std::max<Index>(a.rows(), 1),
                      std::max<Index>(a.cols(), 1),
                      position / grid.shape.cols,
                      position % grid.shape.cols};
  return Matrix<T>::view(a.context(), layout, array, ld, memory);
}

template <Scalar T>
std::vector<local::Number> read_diagonal(const char* name, const Matrix<T>& a) {
  const dist::Call call = api::enter(a.context(), name, a);
  return dist::DiagonalReader(runtime_of(a.context()), view_of(a)).read();
}

}  // namespace

template <Scalar T>
void copy(const Matrix<T>& from, const Matrix<T>& to, Op op) {
  const dist::Call call = api::enter(to.context(), "copy", from, to, op);
  const dist::View source = view_of(from).with(op);
  require(api::have_one_shape(source, view_of(to)), "copy: op(from) is ", shape_of(source),
          ", but to is ", shape_of(to));
  api::require_apart("copy", to, from);
  dist::redistribute(runtime_of(to.context()), source, view_of(to));
}

template <Scalar T>
void gather(const Matrix<T>& a, int root, T* array, Index ld, Memory memory) {
  copy(a, whole_on(root, a, array, ld, memory));
}

template <Scalar T>
void scatter(const Matrix<T>& a, int root, const T* array, Index ld, Memory memory) {
  copy(whole_on(root, a, const_cast<T*>(array), ld, memory), a);
}

template <Scalar T>
void add(Op op, Coefficient<T> alpha, const Matrix<T>& a, Coefficient<T> beta, const Matrix<T>& b) {
  const dist::Call call = api::enter(b.context(), "add", op, alpha, a, beta, b);
  const dist::View term = view_of(a).with(op);
  require(api::have_one_shape(term, view_of(b)), "add: op(A) is ", shape_of(term), ", but B is ",
          shape_of(b));
  api::require_apart("add", b, a);
  dist::add(runtime_of(b.context()), alpha, term, beta, view_of(b));
}

template <Scalar T>
void scale(Coefficient<T> alpha, const Matrix<T>& a) {
  const dist::Call call = api::enter(a.context(), "scale", alpha, a);
  dist::scale_by(runtime_of(a.context()), alpha, view_of(a));
}

template <Scalar T>
void keep_triangle(Uplo uplo, const Matrix<T>& a) {
  const dist::Call call = api::enter(a.context(), "keep_triangle", uplo, a);
  dist::scale_by(runtime_of(a.context()), 0, view_of(a), local::outside_of(uplo));
}

template <Scalar T>
void mirror(Uplo uplo, const Matrix<T>& a, Symmetry symmetry) {
  const dist::Call call = api::enter(a.context(), "mirror", uplo, a, symmetry);
  api::require_square("mirror", a);
  dist::mirror(runtime_of(a.context()), view_of(a), uplo, symmetry);
}

template <Scalar T>
std::vector<T> diagonal(const Matrix<T>& a) {
  return api::as_scalars<T>(read_diagonal("diagonal", a));
}

template <Scalar T>
void shift_diagonal(const Matrix<T>& a, Coefficient<T> shift) {
  shift_diagonal(a, std::vector<T>(std::min(a.rows(), a.cols()), shift));
}

template <Scalar T>
void shift_diagonal(const Matrix<T>& a, const std::vector<T>& shifts) {
  const dist::Call call = api::enter(a.context(), "shift_diagonal", a, api::checksum(shifts));
  require(std::ssize(shifts) == std::min(a.rows(), a.cols()), "shift_diagonal: A is ", shape_of(a),
          ", but there are ", shifts.size(), " shifts");
  dist::add_to_diagonal(runtime_of(a.context()), view_of(a),
                        std::vector<local::Number>(shifts.begin(), shifts.end()));
}

template <Scalar T>
T trace(const Matrix<T>& a) {
  const std::vector<local::Number> entries = read_diagonal("trace", a);
  return local::number_as<T>(std::accumulate(entries.begin(), entries.end(), local::Number{}));
}

template <Scalar T>
T dot(const Matrix<T>& a, const Matrix<T>& b) {
  const dist::Call call = api::enter(a.context(), "dot", a, b);
  require(api::have_one_shape(view_of(a), view_of(b)), "dot: A is ", shape_of(a), ", but B is ",
          shape_of(b));
  return local::number_as<T>(dist::dot(runtime_of(a.context()), view_of(a).conj(), view_of(b)));
}

template <Scalar T>
double norm(Norm kind, const Matrix<T>& a) {
  const dist::Call call = api::enter(a.context(), "norm", kind, a);
  return dist::norm(runtime_of(a.context()), kind, view_of(a));
}

template <Scalar T>
std::vector<double> column_norms(const Matrix<T>& a) {
  const dist::Call call = api::enter(a.context(), "column_norms", a);
  dist::Runtime& runtime = runtime_of(a.context());
  std::vector<double> norms;
  for_each_resident_strip(runtime, view_of(a), Use::read,
                          [&](const dist::View& strip, local::Range columns) {
                            std::ranges::copy(dist::column_norms(runtime, strip.columns(columns)),
                                              back_inserter(norms));
                          });
  return norms;
}

#define RUBATO_INSTANTIATE(T)                                                        \
  template void copy(const Matrix<T>&, const Matrix<T>&, Op);                        \
  template void gather(const Matrix<T>&, int, std::add_pointer_t<T>, Index, Memory); \
  template void scatter(const Matrix<T>&, int, const T*, Index, Memory);             \
  template void add<T>(Op, T, const Matrix<T>&, T, const Matrix<T>&);                \
  template void scale<T>(T, const Matrix<T>&);                                       \
  template void keep_triangle(Uplo, const Matrix<T>&);                               \
  template void mirror(Uplo, const Matrix<T>&, Symmetry);                            \
  template std::vector<T> diagonal(const Matrix<T>&);                                \
  template void shift_diagonal<T>(const Matrix<T>&, T);                              \
  template void shift_diagonal(const Matrix<T>&, const std::vector<T>&);             \
  template T trace(const Matrix<T>&);                                                \
  template T dot(const Matrix<T>&, const Matrix<T>&);                                \
  template double norm(Norm, const Matrix<T>&);                                      \
  template std::vector<double> column_norms(const Matrix<T>&);
RUBATO_FOR_EACH_SCALAR(RUBATO_INSTANTIATE)
#undef RUBATO_INSTANTIATE

}  // namespace rubato
