#include "rubato/plan.hpp"

#include "api/arguments.hpp"
#include "dist/planner.hpp"

namespace rubato {

namespace {

void require_shape_suits(Method method, Index rows, Index cols) {
  require(method != Method::cholesky || rows == cols, "Cholesky needs a square matrix, not ", rows,
          " x ", cols);
}

}  // namespace

template <Scalar T>
Plan plan(Method method, const Matrix<T>& a, const FactorOptions& options) {
  const dist::Call call = api::enter(a.context(), "plan", method, a, options);
  require_shape_suits(method, a.rows(), a.cols());
  return dist::plan_factors(a.context().runtime(), method, api::view_of(a), options).plan;
}

Forecast forecast(const Context& context, const Problem& problem, const FactorOptions& options) {
  std::string methods;
  for (const Method method : problem.methods) methods += to_string(method) + ' ';
  const dist::Call call = api::enter(context, "forecast", problem.type, problem.rows, problem.cols,
                                     methods, problem.transposed, options);
  require(!problem.methods.empty(), "forecast: the problem names no method");
  require(context.runtime().comm().all(problem.other_host_bytes >= 0),
          "forecast: other_host_bytes is negative");
  const Layout layout{problem.rows, problem.cols};
  for (const Method method : problem.methods) {
    require_shape_suits(method, context.row_axis(layout).size, context.col_axis(layout).size);
  }
  return dist::forecast(context.runtime(), problem, options);
}

#define RUBATO_INSTANTIATE(T) template Plan plan(Method, const Matrix<T>&, const FactorOptions&);
RUBATO_FOR_EACH_SCALAR(RUBATO_INSTANTIATE)
#undef RUBATO_INSTANTIATE

}  // namespace rubato
