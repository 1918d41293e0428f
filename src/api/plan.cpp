#include "rubato/plan.hpp"

#include "api/arguments.hpp"
#include "api/factor_modes.hpp"
#include "dist/driver/planner.hpp"
#include "internal/placement.hpp"

namespace rubato {

namespace {

void require_shape_suits(Method method, Index rows, Index cols) {
  require(!traits_of(method).is_hermitian || rows == cols,
          method == Method::ldl ? "LDL" : "Cholesky", " needs a square matrix, not ", rows, " x ",
          cols);
}

/// Returns the mixed-precision plan, if mixed precision is requested, applicable and
/// fits in memory.
std::optional<Plan> mixed_plan(dist::Runtime& runtime, Method method, const dist::View& a,
                               const FactorOptions& options, Index other_host_bytes) {
  if (!api::asks_for_mixed(runtime, options) ||
      api::obstacle_to_mixed(method, a, options) != nullptr)
    return {};
  try {
    Plan plan =
        dist::plan_copy(runtime, method, a, Precision::mixed, options, other_host_bytes).plan;
    plan.copied = true;
    return plan;
  } catch (const OutOfMemory&) {
    return {};
  }
}

}  // namespace

template <Scalar T>
Plan plan(Method method, const Matrix<T>& a, const FactorOptions& options) {
  const dist::Call call = api::enter(a.context(), "plan", method, a, options);
  require_shape_suits(method, a.rows(), a.cols());
  dist::Runtime& runtime = runtime_of(a.context());
  if (const auto mixed = mixed_plan(runtime, method, api::view_of(a), options, 0)) return *mixed;
  return dist::plan_factors(runtime, method, api::view_of(a), options).plan;
}

Forecast forecast(const Context& context, const Problem& problem, const FactorOptions& options) {
  std::string methods;
  for (const Method method : problem.methods) methods += to_string(method) + ' ';
  const dist::Call call = api::enter(context, "forecast", problem.type, problem.rows, problem.cols,
                                     methods, problem.transposed, options);
  require(!problem.methods.empty(), "forecast: the problem names no method");
  require(runtime_of(context).comm().all(problem.other_host_bytes >= 0),
          "forecast: other_host_bytes is negative");
  const Layout layout{problem.rows, problem.cols};
  for (const Method method : problem.methods) {
    require_shape_suits(method, context.row_axis(layout).size, context.col_axis(layout).size);
  }
  // Plan for full precision first, because mixed precision needs the memory to fall back to it.
  dist::Runtime& runtime = runtime_of(context);
  Forecast result = dist::forecast(runtime, problem, options);
  const dist::View a = dist::shape_on(runtime.grid(), local::type_of(problem.type), problem.rows,
                                      problem.cols, result.layout.col_block, result.memory);
  result.plan = mixed_plan(runtime, problem.methods.front(), problem.transposed ? a.t() : a,
                           options, problem.other_host_bytes + a.local.bytes())
                    .value_or(result.plan);
  return result;
}

bool internal::fits_on_gpus(const Context& context, const Problem& problem,
                            const Forecast& forecast) {
  dist::Runtime& runtime = runtime_of(context);
  if (!runtime.has_gpu() || forecast.memory != Memory::host || forecast.plan.grid != context.grid())
    return false;
  const dist::View a = dist::shape_on(runtime.grid(), local::type_of(problem.type), problem.rows,
                                      problem.cols, forecast.layout.col_block, Memory::host);
  try {
    return fits_beside(runtime, a.type(),
                       plan_copy(runtime, problem.methods.front(), problem.transposed ? a.t() : a,
                                 forecast.plan.precision, {}, problem.other_host_bytes));
  } catch (const OutOfMemory&) {
    return false;
  }
}

#define RUBATO_INSTANTIATE(T) template Plan plan(Method, const Matrix<T>&, const FactorOptions&);
RUBATO_FOR_EACH_SCALAR(RUBATO_INSTANTIATE)
#undef RUBATO_INSTANTIATE

}  // namespace rubato
