// The public functions of the eigensolver. They check their arguments and call dist/eigen.
#include "rubato/eigen.hpp"

#include "api/arguments.hpp"
#include "api/factor_modes.hpp"
#include "dist/eigen/small_values.hpp"

namespace rubato {

namespace {

using api::describe;
using api::shape_of;

std::string text_of(const EigenOptions& options) {
  return concat("uplo ", describe(options.uplo), ", first ", options.first, ", count ",
                describe(options.count), ", band ", describe(options.band),
                options.resolve_small ? "" : ", one pass",
                options.between ? concat(", between ", describe(options.between->first), " and ",
                                         describe(options.between->second))
                                : "");
}

template <Scalar T>
dist::Eigenproblem checked(const Matrix<T>& a, bool with_vectors, const EigenOptions& options) {
  const Index n = a.rows();
  require(a.cols() == n, "eig needs a square matrix, not ", shape_of(a));
  require(options.first >= 0 && options.first <= n, "eig: the first value is not from 0 to ", n);
  const Index count = options.count.value_or(n - options.first);
  require(count >= 0 && count <= n - options.first, "eig: there are not ", count,
          " values from value ", options.first, " on, in a matrix of order ", n);
  if (options.between) {
    require(options.first == 0 && !options.count, "eig: give an interval or a count, not both");
    require(options.between->first < options.between->second,
            "eig: the interval's lower end must be below its upper end");
  }
  require(options.band.value_or(1) > 0, "eig: the band must be positive");
  return {api::view_of(a), nullptr, with_vectors, {options.first, options.first + count}, options};
}

template <Scalar T>
Spectrum solve(const Matrix<T>& a, const Cholesky<T>* b, const Matrix<T>* z,
               const EigenOptions& options) {
  const dist::Call call = api::enter(
      a.context(), "eig", a, b != nullptr ? "with B" : "without B", b != nullptr ? b->factors() : a,
      z != nullptr ? "with Z" : "without Z", z != nullptr ? *z : a, text_of(options));
  dist::Runtime& runtime = runtime_of(a.context());
  dist::Eigenproblem problem = checked(a, z != nullptr, options);
  const Index n = a.rows();
  if (z != nullptr && options.between) problem.wanted.end = std::min(z->cols(), n);
  const Index count = z != nullptr && options.between ? z->cols() : problem.wanted.size();
  if (z != nullptr)
    require(z->rows() == n && z->cols() == count, "eig: Z is ", shape_of(*z), ", and must be ", n,
            " x ", count);
  if (b != nullptr) {
    require(b->factors().rows() == n, "eig: A is ", shape_of(a), " and B is ",
            shape_of(b->factors()));
    const bool is_apart = !overlap(problem.a.local, api::view_of(b->factors()).local);
    require(runtime.comm().all(is_apart), "eig: A overlaps the factor of B");
    if (z != nullptr) api::require_apart("eig", *z, b->factors());
    api::fall_back(runtime, internals_of(*b));
    internals_of(*b).require_ok();
    problem.b = &internals_of(*b);
  }
  if (api::asks_for_mixed(runtime, {}))
    runtime.warn_once("mixed precision is not used: it does not cover the eigensolver");
  return dist::solve_and_resolve(runtime, problem, z != nullptr ? api::view_of(*z) : dist::View{});
}

}  // namespace

template <Scalar T>
Spectrum eigenvalues(const Matrix<T>& a, const EigenOptions& options) {
  return solve<T>(a, nullptr, nullptr, options);
}

template <Scalar T>
Spectrum eig(const Matrix<T>& a, const Matrix<T>& z, const EigenOptions& options) {
  return solve<T>(a, nullptr, &z, options);
}

template <Scalar T>
Spectrum eigenvalues(const Matrix<T>& a, const Cholesky<T>& b, const EigenOptions& options) {
  return solve<T>(a, &b, nullptr, options);
}

template <Scalar T>
Spectrum eig(const Matrix<T>& a, const Cholesky<T>& b, const Matrix<T>& z,
             const EigenOptions& options) {
  return solve<T>(a, &b, &z, options);
}

template <Scalar T>
Plan plan_eig(const Matrix<T>& a, bool with_vectors, const EigenOptions& options) {
  const dist::Call call = api::enter(a.context(), "plan_eig", a, with_vectors, text_of(options));
  return dist::plan_eigenproblem(runtime_of(a.context()), checked(a, with_vectors, options));
}

#define RUBATO_INSTANTIATE(T)                                                               \
  template Plan plan_eig(const Matrix<T>&, bool, const EigenOptions&);                      \
  template Spectrum eigenvalues(const Matrix<T>&, const EigenOptions&);                     \
  template Spectrum eig(const Matrix<T>&, const Matrix<T>&, const EigenOptions&);           \
  template Spectrum eigenvalues(const Matrix<T>&, const Cholesky<T>&, const EigenOptions&); \
  template Spectrum eig(const Matrix<T>&, const Cholesky<T>&, const Matrix<T>&,             \
                        const EigenOptions&);
RUBATO_FOR_EACH_SCALAR(RUBATO_INSTANTIATE)
#undef RUBATO_INSTANTIATE

}  // namespace rubato
