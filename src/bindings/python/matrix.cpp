// Binds arrays from DLPack, matrices, and the operations on their entries.
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/python/handle.hpp"

namespace rubato::python {

namespace {

/// A two-dimensional array of the caller's, which stays alive as long as this does.
struct Tensor {
  nb::ndarray<nb::ro, nb::ndim<2>> array;
};

/// Without a memory, this takes the one and the blocks that the planner advises.
MatrixHandle zeros(const ContextHandle& context, ScalarType type, Index m, Index n,
                   std::optional<Memory> memory) {
  return call_with_type(type, [&]<Scalar T>() {
    if (memory) return MatrixHandle(Matrix<T>(context.get(), m, n, *memory));
    const Forecast advice = forecast(context.get(), {type, m, n, {Method::lu}});
    return MatrixHandle(Matrix<T>(context.get(), advice.layout, advice.memory));
  });
}

/// The package has checked the tensor's type and size. It is null on a rank without entries.
MatrixHandle view(const ContextHandle& context, ScalarType type, const Layout& layout,
                  const Tensor* tensor, Index ld, Memory memory) {
  void* data = tensor != nullptr ? const_cast<void*>(tensor->array.data()) : nullptr;
  return call_with_type(type, [&]<Scalar T>() {
    return MatrixHandle(Matrix<T>::view(context.get(), layout, static_cast<T*>(data), ld, memory));
  });
}

/// Returns a method that calls `work` on the typed matrix, without the GIL.
template <class... Arguments, class Work>
auto method(Work work) {
  return [work](const MatrixHandle& a, Arguments... arguments) {
    return call_with_type(a.type, [&]<Scalar T>() { return work(a.as<T>(), arguments...); });
  };
}

void bind_operations(nb::class_<MatrixHandle>& matrix) {
  using Other = const MatrixHandle&;
  matrix
      .def("copy_from", method<Other, Op>([]<Scalar T>(const Matrix<T>& to, Other from, Op op) {
             copy(from.as<T>(), to, op);
           }))
      .def("add_product",
           method<double, Other, Other, double>(
               []<Scalar T>(const Matrix<T>& c, double alpha, Other a, Other b, double beta) {
                 gemm(Op::none, Op::none, T(alpha), a.as<T>(), b.as<T>(), T(beta), c);
               }))
      .def("keep_triangle", method<Uplo>([](const auto& a, Uplo uplo) { keep_triangle(uplo, a); }))
      .def("diagonal", method([](const auto& a) { return as_numbers(diagonal(a)); }))
      .def("shift_diagonal",
           method<const std::vector<Number>&>([]<Scalar T>(const Matrix<T>& a, const auto& shifts) {
             std::vector<T> typed(shifts.size());
             std::ranges::transform(shifts, typed.begin(), number_as<T>);
             shift_diagonal(a, typed);
           }))
      .def("largest_entry", method([](const auto& a) { return norm(Norm::max, a); }))
      .def("column_norms", method([](const auto& a) { return column_norms(a); }))
      .def("read", method<const std::string&>(
                       [](const auto& a, const std::string& name) { read_matrix(name, a); }))
      .def("write", method<const std::string&, bool>(
                        [](const auto& a, const std::string& path, bool is_vector) {
                          write_matrix(path, a, is_vector ? Shape::vector : Shape::matrix);
                        }));
}

}  // namespace

void bind_matrix(nb::module_& module) {
  nb::class_<Tensor>(module, "Tensor")
      .def(nb::init<decltype(Tensor::array)>(), nb::arg("array").noconvert())
      .def_prop_ro("row_stride", [](const Tensor& self) { return self.array.stride(0); })
      .def_prop_ro("col_stride", [](const Tensor& self) { return self.array.stride(1); });

  nb::class_<MatrixHandle> matrix(module, "Matrix");
  matrix.def_static("zeros", zeros, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def_static("view", view, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
                  nb::arg())
      .def_ro("type", &MatrixHandle::type)
      .def_ro("rows", &MatrixHandle::rows)
      .def_ro("cols", &MatrixHandle::cols)
      .def_ro("memory", &MatrixHandle::memory)
      .def("blocks", method([](const auto& a) {
             return std::vector{a.row_axis().block, a.col_axis().block};
           }))
      .def("is_transposed", method([](const auto& a) { return a.is_transposed(); }))
      .def("transposed", method([](const auto& a) { return MatrixHandle(a.transposed()); }))
      .def("submatrix", method<Index, Index, Index, Index>([](const auto& a, auto... range) {
             return MatrixHandle(a.submatrix(range...));
           }));
  bind_operations(matrix);
}

}  // namespace rubato::python
