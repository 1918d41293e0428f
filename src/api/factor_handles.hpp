// Helpers that the public factorization classes have in common.
#pragma once

#include "api/arguments.hpp"
#include "api/factor_modes.hpp"
#include "dist/solve/inverse.hpp"
#include "dist/sweep/factors.hpp"

namespace rubato::api {

/// Returns a pointer to the factors that also keeps the context alive. The factors may own a
/// buffer, which must be freed before the context is.
inline std::shared_ptr<dist::Factors> keep(const Context& context, dist::Factors factors) {
  auto both = std::make_shared<std::pair<Context, dist::Factors>>(context, std::move(factors));
  return {both, &both->second};
}

template <class Handle, Scalar T>
Handle handle_of(const Matrix<T>& a, dist::Factors factors) {
  return PrivateAccess::make<Handle>(a, keep(a.context(), std::move(factors)));
}

template <Scalar T>
void solve_in_place(const Matrix<T>& a, dist::Factors& factors, const Matrix<T>& b, Op op) {
  const dist::Call call = enter(a.context(), "solve", a, factors.method, b, op);
  require_square("solve", a);
  require(b.rows() == a.rows(), "solve: A is ", shape_of(a), " and B is ", shape_of(b));
  require_apart("solve", b, a);
  solve(runtime_of(a.context()), factors, op, view_of(b));
}

template <Scalar T>
void invert_in_place(const Matrix<T>& a, dist::Factors& factors) {
  const dist::Call call = enter(a.context(), "invert", a, factors.method);
  require_square("invert", a);
  fall_back(runtime_of(a.context()), factors);
  factors.require_ok();
  dist::invert(runtime_of(a.context()), factors, view_of(a));
}

template <Scalar T>
void check_least_squares(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& x) {
  require(b.rows() == a.rows() && x.rows() == a.cols() && x.cols() == b.cols(),
          "least squares: op(A) is ", shape_of(a), ", B is ", shape_of(b), " and X is ",
          shape_of(x));
  for (const Matrix<T>* other : {&b, &x}) require_apart("least squares", *other, a);
}

}  // namespace rubato::api
