// The C interface's checked solver.
#include "bindings/c/options.hpp"

using namespace rubato;
using namespace rubato::c;

struct rubato_solution_state {
  Report report;
};

namespace {

/// The solver's options, and the observers that they point to.
struct SolverSettings {
  SolverSettings(const Context& context, const rubato_solver_options& requested)
      : factor(requested.factor),
        options{.check = requested.skip_check == 0,
                .rank = rank_options_from(requested.rank),
                .factor = factor.options(),
                .meter_energy = requested.meter_energy != 0} {
    if (requested.method != 0) options.method = enum_from<Method>(requested.method);
    if (requested.restore != nullptr) {
      options.restore = [=] {
        const int result = requested.restore(requested.user);
        check_on_all_ranks(context, [&] { require_callback_succeeded("restore", result); });
      };
    }
    if (requested.before_factoring != nullptr) {
      options.before_factoring = [=](Method method) {
        requested.before_factoring(constant_for(method), requested.user);
      };
    }
  }

  FactorSettings factor;
  SolveOptions options;
};

SolverSettings solver_settings(const Context& context, const rubato_solver_options* options) {
  return check_on_all_ranks(context, [&] { return SolverSettings(context, or_zeros(options)); });
}

Report report_of(const Context& context, Index m, Index n, const SolveReport& found) {
  Report report;
  report.describe(context, m, n, found);
  report.set("backward_error", found.backward_error);
  report.set("error_estimate", found.error_estimate);
  report.set("rcond", found.rcond);
  report.set("residual_norm", found.residual_norm);
  report.set("log_abs_det", found.log_abs_det);
  report.set("refinement_steps", found.refinement_steps);
  report.set("seconds.prepare", found.seconds.prepare);
  report.set("seconds.solve", found.seconds.solve);
  report.set("seconds.check", found.seconds.check);
  report.set("seconds.file", found.seconds.file);
  report.set_text("scaling", to_string(found.scaling));
  std::string abandoned;
  for (const auto& [method, cause] : found.abandoned)
    abandoned += concat(to_string(method), ": ", cause, '\n');
  report.set_text("abandoned", abandoned);
  return report;
}

/// Runs the solver for an m x n matrix, and keeps its report even if it finds no solution.
template <class Solve>
void keep_report(const Context& context, Index m, Index n, const FactorSettings& settings,
                 rubato_solution* solution, Solve solve) {
  const auto keep = [&](const SolveReport& found) {
    if (solution == nullptr) return;
    solution->state = new rubato_solution_state{report_of(context, m, n, found)};
    solution->state->report.describe(settings.spent());
  };
  try {
    keep(solve());
  } catch (const NoSolution& error) {
    keep(error.report());
    throw;
  }
}

}  // namespace

void rubato_solution_destroy(rubato_solution* solution) { destroy(solution); }

rubato_status rubato_solve_system_with(rubato_matrix a, rubato_matrix b, rubato_matrix x,
                                       const rubato_solver_options* options,
                                       rubato_solution* solution) {
  clear(solution);
  const auto work = [&](const auto& matrix, const auto& rhs, const auto& unknowns) {
    const SolverSettings settings = solver_settings(matrix.context(), options);
    keep_report(matrix.context(), matrix.rows(), matrix.cols(), settings.factor, solution,
                [&] { return solve(matrix, rhs, unknowns, settings.options); });
  };
  return checked_call(a, work, MatrixArgument{a, "A"}, MatrixArgument{b, "B"},
                      MatrixArgument{x, "X"});
}

rubato_status rubato_solve_system(rubato_matrix a, rubato_matrix b, rubato_matrix x,
                                  const rubato_solve_options* options, rubato_solution* solution) {
  const rubato_solve_options requested = or_zeros(options);
  rubato_solver_options all{};
  all.method = requested.method;
  all.skip_check = requested.skip_check;
  all.rank.max_rank = requested.max_rank;
  return rubato_solve_system_with(a, b, x, &all, solution);
}

rubato_status rubato_factor_to_file(rubato_matrix a, const char* path,
                                    const rubato_solver_options* options,
                                    rubato_solution* solution) {
  clear(solution);
  const auto work = [&](const auto& matrix, const char* name) {
    const SolverSettings settings = solver_settings(matrix.context(), options);
    keep_report(matrix.context(), matrix.rows(), matrix.cols(), settings.factor, solution,
                [&] { return factor_to_file(matrix, name, settings.options); });
  };
  return checked_call(a, work, MatrixArgument{a, "A"}, Pointer<const char>{path, "the path"});
}

rubato_status rubato_solve_from_file(const char* path, rubato_matrix b, rubato_matrix x, int check,
                                     rubato_solution* solution) {
  clear(solution);
  const auto work = [&](const char* name, const auto& rhs, const auto& unknowns) {
    keep_report(rhs.context(), rhs.rows(), unknowns.rows(), FactorSettings(rubato_factor_options{}),
                solution, [&] { return solve_from_file(name, rhs, unknowns, check != 0); });
  };
  return checked_call(b, work, Pointer<const char>{path, "the path"}, MatrixArgument{b, "B"},
                      MatrixArgument{x, "X"});
}

rubato_status rubato_solution_number(rubato_solution solution, const char* name, double* number) {
  return guarded([&] {
    *non_null(number, "number") = state_of(solution, "the solution").report.number(name);
  });
}

rubato_status rubato_solution_text(rubato_solution solution, const char* name, const char** text) {
  return guarded(
      [&] { *non_null(text, "text") = state_of(solution, "the solution").report.text(name); });
}
