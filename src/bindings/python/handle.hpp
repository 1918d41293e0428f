// Handles that hide the scalar type from Python, and the guard that releases the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <vector>

#include "rubato/rubato.hpp"

namespace rubato::python {

namespace nb = nanobind;

/// Releases the GIL for one call of the library. The package's lock admits one call at a time, but
/// any thread may drop a handle meanwhile, so such objects are freed when the call ends.
class Call {
 public:
  Call() {
    if (is_running_) throw Error("a signal handler cannot call Rubato during another call");
    is_running_ = true;
    thread_ = PyEval_SaveThread();
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    PyEval_RestoreThread(thread_);
    is_running_ = false;
    dropped_.clear();
  }

  /// Frees the object now, or after the running call. The thread must hold the GIL.
  static void drop(std::shared_ptr<void> object) {
    if (is_running_) dropped_.push_back(std::move(object));
  }

 private:
  // The GIL protects these two. The list is never destroyed, because a daemon thread may still be
  // in a call when the process exits.
  static inline bool is_running_ = false;
  static inline auto& dropped_ = *new std::vector<std::shared_ptr<void>>;

  PyThreadState* thread_;
};

/// Owns an object of the library on behalf of Python.
class Handle {
 public:
  template <class Object>
  explicit Handle(Object object) : object_(std::make_shared<Object>(std::move(object))) {}
  Handle(Handle&&) = default;
  ~Handle() {
    if (object_) Call::drop(std::move(object_));
  }

  template <class Object>
  const Object& get() const {
    return *static_cast<const Object*>(object_.get());
  }

 private:
  std::shared_ptr<void> object_;
};

/// Returns `work.operator()<T>()` for the scalar type T.
template <class Work>
auto with_type(ScalarType type, Work work) {
  if (type == ScalarType::float32) return work.template operator()<float>();
  if (type == ScalarType::float64) return work.template operator()<double>();
  if (type == ScalarType::complex64) return work.template operator()<std::complex<float>>();
  return work.template operator()<std::complex<double>>();
}

/// Does the same without the GIL.
template <class Work>
auto call_with_type(ScalarType type, Work work) {
  const Call call;
  return with_type(type, work);
}

template <Scalar T>
constexpr ScalarType scalar_type =
    std::same_as<Real<T>, float> ? (is_complex<T> ? ScalarType::complex64 : ScalarType::float32)
                                 : (is_complex<T> ? ScalarType::complex128 : ScalarType::float64);

/// Python passes scalars of every type as this one.
using Number = std::complex<double>;

template <Scalar T>
T number_as(Number number) {
  if constexpr (is_complex<T>) {
    return T(number);
  } else {
    return T(number.real());
  }
}

template <Scalar T>
std::vector<Number> as_numbers(const std::vector<T>& values) {
  return {values.begin(), values.end()};
}

struct ContextHandle {
  Handle handle;

  const Context& get() const { return handle.get<Context>(); }
};

struct MatrixHandle {
  template <Scalar T>
  explicit MatrixHandle(const Matrix<T>& a)
      : handle(a), type(scalar_type<T>), rows(a.rows()), cols(a.cols()), memory(a.memory()) {}

  template <Scalar T>
  const Matrix<T>& as() const {
    if (type != scalar_type<T>) throw InvalidArgument("the matrices have different types");
    return handle.get<Matrix<T>>();
  }

  Handle handle;
  ScalarType type;
  Index rows;
  Index cols;
  Memory memory;
};

void bind_context(nb::module_& module);
void bind_matrix(nb::module_& module);
void bind_factors(nb::module_& module);
void bind_solvers(nb::module_& module);

}  // namespace rubato::python
