#include "solve_command.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "common/json_output.hpp"
#include "common/program.hpp"
#include "common/scalar_type.hpp"
#include "report.hpp"
#include "rubato/error.hpp"
#include "solver.hpp"
#include "stopwatch.hpp"

namespace rubato::app {

namespace {

// Collective: the root writes the files, so its view of them counts.
bool is_same_file(const std::string& first, const std::string& second) {
  if (first.empty() || second.empty()) return false;
  std::error_code missing;
  bool same = is_root() && (first == second || std::filesystem::equivalent(first, second, missing));
  MPI_Bcast(&same, 1, MPI_CXX_BOOL, 0, MPI_COMM_WORLD);
  return same;
}

void check_outputs(const SolveRequest& request) {
  for (const std::string& output : {request.output, request.json}) {
    if (is_same_file(output, request.a) || is_same_file(output, request.b)) {
      throw InvalidArgument(output + ": is an input, and would be overwritten");
    }
  }
  if (is_same_file(request.output, request.json)) {
    throw InvalidArgument(request.output + ": is named for both the solution and the report");
  }
  if (!request.output.empty()) check_matrix_path(MPI_COMM_WORLD, request.output);
  check_json_target(request.json);
}

void check_shapes(const SolveRequest& request, const MatrixInfo& a, const MatrixInfo& b) {
  if (b.rows != a.rows) {
    throw InvalidArgument(fmt::format("{} is {} x {}, so {} must have {} rows, and it is {} x {}",
                                      request.a, a.rows, a.cols, request.b, a.rows, b.rows,
                                      b.cols));
  }
  if (a.rows != a.cols && request.method && request.method != Method::qr) {
    throw InvalidArgument(fmt::format("{} is {} x {}, and --method {} needs a square matrix",
                                      request.a, a.rows, a.cols, to_string(*request.method)));
  }
}

bool is_complex_type(ScalarType type) {
  return type == ScalarType::complex64 || type == ScalarType::complex128;
}

bool is_single_type(ScalarType type) {
  return type == ScalarType::float32 || type == ScalarType::complex64;
}

// The smallest type that holds both.
ScalarType common_type(ScalarType a, ScalarType b) {
  const bool single = is_single_type(a) && is_single_type(b);
  if (is_complex_type(a) || is_complex_type(b)) {
    return single ? ScalarType::complex64 : ScalarType::complex128;
  }
  return single ? ScalarType::float32 : ScalarType::float64;
}

Options with_grid(Options options, const MatrixInfo& a) {
  if (!options.grid) {
    options.grid = suggest_grid(world_size(), a.rows, a.cols);
  } else if (!options.working_ranks) {
    // Whoever names a grid expects the work to be done on it, even by ranks that share a GPU.
    options.working_ranks = WorkingRanks::all;
  }
  return options;
}

}  // namespace

void run_solve(const SolveRequest& request) {
  const Stopwatch total;
  check_outputs(request);
  const MatrixInfo a = describe_matrix(MPI_COMM_WORLD, request.a);
  const MatrixInfo b = request.b.empty() ? MatrixInfo{a.rows, 1, a.type, Shape::vector}
                                         : describe_matrix(MPI_COMM_WORLD, request.b);
  check_shapes(request, a, b);

  const Context context(MPI_COMM_WORLD, with_grid(request.options, a));
  const ScalarType type = request.type.value_or(common_type(a.type, b.type));
  Report report =
      with_scalar_type(type, [&]<Scalar T>() { return solve<T>(context, request, b.shape); });
  report.type = type;
  report.warnings.insert(report.warnings.begin(), context.warnings().begin(),
                         context.warnings().end());
  report.ranks = context.ranks();
  report.seconds.total = total.seconds();

  write_json(request.json, to_json(report));
  if (report.failure) throw NumericalError(*report.failure);
  if (is_root() && request.json != "-") fmt::print("{}", summary(report));
}

}  // namespace rubato::app
