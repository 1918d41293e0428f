// Binds the checked solver, the eigensolver and the SVD.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/python/factors.hpp"
#include "bindings/python/signal_check.hpp"

namespace rubato::python {

namespace {

SolveReport solve_system(const MatrixHandle& a, const MatrixHandle& b, const MatrixHandle& x,
                         std::optional<Method> method, bool check,
                         std::optional<double> tolerance) {
  SignalCheck signals;
  const SolveOptions options{.method = method,
                             .check = check,
                             .rank = {.tolerance = tolerance},
                             .factor = {.observers = {&signals}}};
  return signals.run(a.type,
                     [&]<Scalar T>() { return solve(a.as<T>(), b.as<T>(), x.as<T>(), options); });
}

std::vector<double> solve_eigenproblem(const MatrixHandle& a, const FactorsHandle* b,
                                       const MatrixHandle* z, Uplo uplo, Index first,
                                       std::optional<Index> count,
                                       std::optional<std::pair<double, double>> between) {
  SignalCheck signals;
  const EigenOptions options{
      .uplo = uplo, .first = first, .count = count, .between = between, .observers = {&signals}};
  return signals.run(a.type, [&]<Scalar T>() {
    const auto values = [&](const auto&... problem) {
      return (z != nullptr ? eig(problem..., z->as<T>(), options)
                           : eigenvalues(problem..., options))
          .values;
    };
    return b != nullptr ? values(a.as<T>(), std::get<Cholesky<T>>(b->as<T>())) : values(a.as<T>());
  });
}

std::vector<double> decompose(const MatrixHandle& a, const MatrixHandle* u, const MatrixHandle* v) {
  return call_with_type(a.type, [&]<Scalar T>() {
    return svd(a.as<T>(), u != nullptr ? &u->as<T>() : nullptr,
               v != nullptr ? &v->as<T>() : nullptr);
  });
}

}  // namespace

void bind_solvers(nb::module_& module) {
  nb::class_<SolveReport>(module, "SolveReport")
      .def_ro("method", &SolveReport::method)
      .def_ro("backward_error", &SolveReport::backward_error)
      .def_ro("error_estimate", &SolveReport::error_estimate)
      .def_ro("rcond", &SolveReport::rcond)
      .def_ro("residual_norm", &SolveReport::residual_norm)
      .def_ro("rank", &SolveReport::rank)
      .def_ro("warnings", &SolveReport::warnings)
      .def_prop_ro("out_of_core", [](const SolveReport& self) { return self.plan.out_of_core; });

  const auto given = nb::arg();
  const auto nullable = nb::arg().none();
  module.def("solve", solve_system, given, given, given, nullable, given, nullable);
  module.def("eig", solve_eigenproblem, given, nullable, nullable, given, given, nullable,
             nullable);
  module.def("svd", decompose, given, nullable, nullable);
}

}  // namespace rubato::python
