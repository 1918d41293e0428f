// Defines the extension `rubato._core`, with its enumerations and its translation of exceptions.
#include <nanobind/stl/string.h>

#include "bindings/python/handle.hpp"

namespace rubato::python {

namespace {

void translate(const std::exception_ptr& failure, void* lin_alg_error) {
  try {
    std::rethrow_exception(failure);
  } catch (const InvalidArgument& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const NumericalError& error) {
    PyErr_SetString(static_cast<PyObject*>(lin_alg_error), error.what());
  } catch (const OutOfMemory& error) {
    PyErr_SetString(PyExc_MemoryError, error.what());
  } catch (const IoError& error) {
    PyErr_SetString(PyExc_OSError, error.what());
  } catch (const Stopped& error) {
    PyErr_SetString(PyExc_KeyboardInterrupt, error.what());
  }
}

void bind_enumerations(nb::module_& module) {
  nb::enum_<ScalarType>(module, "ScalarType")
      .value("float32", ScalarType::float32)
      .value("float64", ScalarType::float64)
      .value("complex64", ScalarType::complex64)
      .value("complex128", ScalarType::complex128);
  nb::enum_<Memory>(module, "Memory")
      .value("host", Memory::host)
      .value("pinned", Memory::pinned)
      .value("device", Memory::device)
      .value("scratch", Memory::scratch);
  nb::enum_<Method>(module, "Method")
      .value("cholesky", Method::cholesky)
      .value("lu", Method::lu)
      .value("qr", Method::qr)
      .value("qrcp", Method::qrcp)
      .value("ldl", Method::ldl);
  nb::enum_<Op>(module, "Op")
      .value("N", Op::none)
      .value("T", Op::transpose)
      .value("H", Op::adjoint);
  nb::enum_<Uplo>(module, "Uplo").value("lower", Uplo::lower).value("upper", Uplo::upper);
}

void bind(nb::module_& module) {
  // Contexts of several ranks outlive the interpreter on purpose.
  nb::set_leak_warnings(false);
  nb::object lin_alg_error = nb::module_::import_("numpy.linalg").attr("LinAlgError");
  nb::register_exception_translator(translate, lin_alg_error.release().ptr());

  module.attr("version") = build_info().version;
  module.attr("mpi_version") = build_info().mpi;
  bind_enumerations(module);
  bind_context(module);
  bind_matrix(module);
  bind_factors(module);
  bind_solvers(module);
}

}  // namespace

}  // namespace rubato::python

NB_MODULE(_core, module) { rubato::python::bind(module); }
