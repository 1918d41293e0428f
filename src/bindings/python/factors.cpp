// Binds the factorizations, and what their results can do.
#include "bindings/python/factors.hpp"

#include <nanobind/stl/complex.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "bindings/python/signal_check.hpp"

namespace rubato::python {

namespace {

/// Returns `work(C)` for a column-major copy C of A. The copy is on the GPUs if there is room for
/// the work there, and otherwise in host memory or a scratch file.
template <Scalar T, class Work>
auto on_copy(const Matrix<T>& a, Method method, Work work) {
  const Context& context = a.context();
  const auto work_in = [&](const Layout& layout, Memory memory) {
    const Matrix<T> c(context, layout, memory);
    copy(a, c);
    return work(c);
  };
  // Several ranks may share a GPU, and then only a host matrix leaves the work to one of them.
  if (a.memory() == Memory::device || (context.backend() == Backend::cuda && context.size() == 1)) {
    try {
      return work_in(context.layout(a.rows(), a.cols()), Memory::device);
    } catch (const OutOfMemory&) {  // NOLINT(bugprone-empty-catch): the host takes it instead.
    }
  }
  const Forecast advice = forecast(context, {scalar_type<T>, a.rows(), a.cols(), {method}});
  return work_in(advice.layout, advice.memory);
}

FactorsHandle factor(const MatrixHandle& a, Method method, bool in_place, Uplo uplo,
                     bool is_hermitian) {
  SignalCheck signals;
  const FactorOptions options{.observers = {&signals}};
  const Symmetry symmetry = is_hermitian ? Symmetry::hermitian : Symmetry::symmetric;
  return signals.run(a.type, [&]<Scalar T>() {
    const auto overwrite = [&](const Matrix<T>& f) -> AnyFactorization<T> {
      if (method == Method::cholesky) return cholesky(f, uplo, options);
      if (method == Method::lu) return lu(f, options);
      if (method == Method::ldl) return ldl(f, uplo, symmetry, options);
      return qr(f, options);
    };
    return FactorsHandle(in_place ? overwrite(a.as<T>()) : on_copy(a.as<T>(), method, overwrite));
  });
}

/// Returns a method that calls `work` on the part that all factorizations have, without the GIL.
template <class Work>
auto of_any(Work work) {
  return [work](const FactorsHandle& f) {
    return call_with_type(f.type, [&]<Scalar T>() {
      const auto base = [](const Factorization<T>& each) { return &each; };
      return work(*std::visit(base, f.as<T>()));
    });
  };
}

/// Returns a method that calls `work` on a factorization of one kind, without the GIL.
template <template <Scalar> class Kind, class... Arguments, class Work>
auto of_kind(Work work) {
  return [work](const FactorsHandle& f, Arguments... arguments) {
    return call_with_type(
        f.type, [&]<Scalar T>() { return work(std::get<Kind<T>>(f.as<T>()), arguments...); });
  };
}

void solve_with(const FactorsHandle& f, const MatrixHandle& b, const MatrixHandle& x, Op op) {
  call_with_type(f.type, [&]<Scalar T>() {
    const auto solve = [&]<class Kind>(const Kind& factors) {
      if constexpr (std::same_as<Kind, QR<T>>) {
        factors.solve(b.as<T>(), x.as<T>(), op);
      } else {
        copy(b.as<T>(), x.as<T>());
        factors.solve(x.as<T>(), op);
      }
    };
    std::visit(solve, f.as<T>());
  });
}

std::vector<Index> pivots_of(const FactorsHandle& f) {
  return call_with_type(f.type, [&]<Scalar T>() {
    const auto* general = std::get_if<LU<T>>(&f.as<T>());
    return general != nullptr ? general->pivots() : std::get<LDL<T>>(f.as<T>()).pivots();
  });
}

template <Scalar T>
MatrixHandle stored_factors(const Factorization<T>& f) {
  // Mixed precision leaves A unfactored until a call such as this one needs full precision.
  if (f.refinement() && !f.refinement()->fell_back) f.log_abs_det();
  return MatrixHandle(f.factors());
}

}  // namespace

void bind_factors(nb::module_& module) {
  nb::class_<FactorsHandle>(module, "Factors")
      .def_static("compute", factor)
      .def("solve", solve_with)
      .def("info", of_any([](const auto& f) { return f.info(); }))
      .def("is_out_of_core", of_any([](const auto& f) { return f.plan().out_of_core; }))
      .def("matrix", of_any([](const auto& f) { return stored_factors(f); }))
      .def("rcond", of_any([](const auto& f) { return f.rcond(); }))
      .def("slogdet",
           of_any([](const auto& f) { return std::pair(Number(f.det_sign()), f.log_abs_det()); }))
      .def("pivots", pivots_of)
      .def("lu_invert", of_kind<LU>([](const auto& f) { f.invert(); }))
      .def("form_q",
           of_kind<QR, const MatrixHandle&>(
               []<Scalar T>(const QR<T>& f, const MatrixHandle& q) { f.form_q(q.as<T>()); }))
      .def("subdiagonal", of_kind<LDL>([](const auto& f) { return as_numbers(f.subdiagonal()); }))
      .def("inertia", of_kind<LDL>([](const auto& f) {
             const Inertia counts = f.inertia();
             return std::vector{counts.positive, counts.negative, counts.zero};
           }));
}

}  // namespace rubato::python
