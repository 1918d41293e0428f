// A handle to a factorization of any method and scalar type.
#pragma once

#include <variant>

#include "bindings/python/handle.hpp"

namespace rubato::python {

template <Scalar T>
using AnyFactorization = std::variant<Cholesky<T>, LU<T>, QR<T>, LDL<T>>;

struct FactorsHandle {
  template <Scalar T>
  explicit FactorsHandle(AnyFactorization<T> factors)
      : handle(std::move(factors)), type(scalar_type<T>) {}

  template <Scalar T>
  const AnyFactorization<T>& as() const {
    if (type != scalar_type<T>) throw InvalidArgument("the factors have another type");
    return handle.get<AnyFactorization<T>>();
  }

  Handle handle;
  ScalarType type;
};

}  // namespace rubato::python
