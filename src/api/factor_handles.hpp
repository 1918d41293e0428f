// What the public classes of factorizations share.
#pragma once

#include "api/arguments.hpp"
#include "dist/factors.hpp"

namespace rubato::api {

/// The factors may own a buffer, which must go before the context does.
inline std::shared_ptr<dist::Factors> keep(const Context& context, dist::Factors factors) {
  auto both = std::make_shared<std::pair<Context, dist::Factors>>(context, std::move(factors));
  return {both, &both->second};
}

template <class T>
std::size_t checksum(const std::vector<T>& values) {
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()),
                               values.size() * sizeof(T));
  return std::hash<std::string_view>{}(bytes);
}

template <Scalar T>
void check_least_squares(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& x) {
  require(b.rows() == a.rows() && x.rows() == a.cols() && x.cols() == b.cols(),
          "least squares: op(A) is ", shape_of(a), ", B is ", shape_of(b), " and X is ",
          shape_of(x));
  for (const Matrix<T>* other : {&b, &x}) require_apart("least squares", *other, a);
}

}  // namespace rubato::api
