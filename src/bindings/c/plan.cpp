// The C interface's plans of factorizations.
#include "bindings/c/options.hpp"

using namespace rubato;
using namespace rubato::c;

namespace {

void summarize(const Plan& plan, Method method, Index m, Index n, bool has_complex_type,
               rubato_summary* summary) {
  Report& report = new_report(summary);
  report.describe(plan);
  report.set("operations", operation_count(method, m, n, has_complex_type));
}

}  // namespace

rubato_status rubato_plan(int method, rubato_matrix a, const rubato_factor_options* options,
                          rubato_summary* plan) {
  clear(plan);
  return with_matrix(a, [&]<class T>(const Matrix<T>& matrix) {
    const auto [chosen, settings] = check_on_all_ranks(matrix.context(), [&] {
      non_null(plan, "plan");
      return std::pair(enum_from<Method>(method), FactorSettings(or_zeros(options)));
    });
    summarize(rubato::plan(chosen, matrix, settings.options()), chosen, matrix.rows(),
              matrix.cols(), is_complex<T>, plan);
  });
}

rubato_status rubato_forecast(rubato_context context, const rubato_problem* problem,
                              const rubato_factor_options* options, rubato_layout* layout,
                              int* memory, rubato_summary* plan) {
  clear(plan);
  return with_context(context, [&](const Context& cpp_context) {
    require_pointers(
        cpp_context,
        {{problem, "problem"}, {layout, "layout"}, {memory, "memory"}, {plan, "plan"}});
    const auto [asked, settings] = check_on_all_ranks(cpp_context, [&] {
      return std::pair(problem_from(*problem), FactorSettings(or_zeros(options)));
    });
    const Forecast found = forecast(cpp_context, asked, settings.options());
    *layout = layout_for(found.layout);
    *memory = constant_for(found.memory);
    summarize(found.plan, asked.methods.front(), asked.rows, asked.cols,
              asked.type >= ScalarType::complex64, plan);
  });
}
