#include "rubato/ldl.hpp"

#include "api/factor_handles.hpp"

namespace rubato {

template <Scalar T>
LDL<T> ldl(const Matrix<T>& a, Uplo uplo, Symmetry symmetry, const FactorOptions& options) {
  const dist::Call call = api::enter(a.context(), "ldl", a, uplo, symmetry, options);
  api::require_square("LDL", a);
  dist::Runtime& runtime = runtime_of(a.context());
  api::check_observers(runtime, options);
  api::settle_precision(runtime, Method::ldl, api::view_of(a), options);
  return api::handle_of<LDL<T>>(
      a, api::factor_in_full(runtime, Method::ldl, api::view_of(a), uplo, options, {}, symmetry));
}

template <Scalar T>
void LDL<T>::solve(const Matrix<T>& b, Op op) const {
  api::solve_in_place(this->factors(), internals_of(*this), b, op);
}

template <Scalar T>
Inertia LDL<T>::inertia() const {
  const local::BlockDiagonal& d = internals_of(*this).d;
  require(d.symmetry == Symmetry::hermitian, "a complex symmetric matrix has no inertia");
  if (const std::optional<Inertia> counts = d.inertia()) return *counts;
  throw NumericalError("the matrix or its factors are not finite, so it has no inertia");
}

template <Scalar T>
const std::vector<Index>& LDL<T>::pivots() const {
  return internals_of(*this).pivots;
}

template <Scalar T>
std::vector<T> LDL<T>::subdiagonal() const {
  return api::as_scalars<T>(internals_of(*this).d.subdiagonal);
}

#define RUBATO_INSTANTIATE(T) \
  template class LDL<T>;      \
  template LDL<T> ldl(const Matrix<T>&, Uplo, Symmetry, const FactorOptions&);
RUBATO_FOR_EACH_SCALAR(RUBATO_INSTANTIATE)
#undef RUBATO_INSTANTIATE

}  // namespace rubato
