// The steps that `rubato eig` and `rubato svd` share. All are collective over MPI_COMM_WORLD.
#pragma once

#include <fmt/core.h>

#include <limits>

#include "common/accuracy.hpp"
#include "common/program.hpp"
#include "common/scalar_type.hpp"
#include "internal/outputs.hpp"
#include "outputs.hpp"
#include "report.hpp"
#include "stopwatch.hpp"

namespace rubato::app {

/// Throws unless each output that is named can be written without harm to an input.
inline void check_decomposition_paths(const Request& request, std::vector<std::string> vectors) {
  vectors.insert(vectors.begin(), request.output);
  std::vector<std::string> outputs = vectors;
  outputs.insert(outputs.end(), {request.json, request.trace});
  require_apart({request.a, request.b}, outputs);
  for (const std::string& output : vectors) {
    if (!output.empty()) check_matrix_path(MPI_COMM_WORLD, output);
  }
  check_report_paths(request);
}

/// Throws IoError if the output is named, and would not fit on its disk.
inline void check_space_for(const std::string& output, const MatrixInfo& result) {
  if (!output.empty()) check_matrix_space(MPI_COMM_WORLD, output, result);
}

/// Describes the real vector that holds the values of a matrix of the given type.
inline MatrixInfo values_info(Index count, ScalarType type) {
  return {count, 1, is_single_type(type) ? ScalarType::float32 : ScalarType::float64,
          Shape::vector};
}

/// Returns the result of `call`, and puts the file's name before any error in its entries.
template <class Call>
auto naming_errors(const std::string& file, Call call) {
  try {
    return call();
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(file + ": " + error.what());
  } catch (const NumericalError& error) {
    throw NumericalError(file + ": " + error.what());
  }
}

/// Reports the seconds, the rate and the joules of `decompose`, which returns its operation count.
template <class Decompose>
void measure_decomposition(const Context& context, Report& report, Decompose decompose) {
  EnergyMeter meter(context);
  const Stopwatch watch;
  const double operations = decompose();
  report.seconds.factor = watch.seconds();
  report.energy = meter.read();
  report.gflops = operations / *report.seconds.factor / 1e9;
  report.has_run = true;
}

/// Reports the accuracy, and warns if it is too low. The warning ends with `likely_cause`.
template <Scalar T>
void report_accuracy(const Accuracy& accuracy, Report& report, const char* likely_cause = "") {
  report.backward_error = accuracy.residual;
  report.orthogonality = accuracy.orthogonality;
  const double bound = 30 * static_cast<double>(std::max(report.m, report.n)) *
                       std::numeric_limits<Real<T>>::epsilon();
  if (accuracy.residual <= bound && accuracy.orthogonality <= bound) return;
  report.warnings.push_back(fmt::format(
      "the residual of {:.1e} or the orthogonality of {:.1e} is more than rounding explains{}",
      accuracy.residual, accuracy.orthogonality, likely_cause));
  print_warning(report.warnings.back());
}

/// Writes all the files or none. The values are left out if `output` is empty.
template <Scalar T>
void write_results(const Context& context, const std::string& output,
                   const std::vector<double>& values, const std::vector<MatrixOutput<T>>& vectors,
                   Report& report) {
  if (output.empty() && vectors.empty()) return;
  const Stopwatch writing;
  const Matrix<Real<T>> column(context, std::ssize(values), 1);
  column.fill([&](Index i, Index) { return values[i]; });
  write_decomposition<T>({output, column}, vectors);
  report.write_seconds = writing.seconds();
}

/// Completes the report, writes it and any trace, and prints the summary.
inline void deliver_report(const Context& context, const Request& request, const Stopwatch& total,
                           Report& report, const std::optional<Trace>& trace = {}) {
  report.add_context(context);
  report.total_seconds = total.seconds();
  write_json(request.json, to_json(report));
  if (trace) trace->write(request.trace);
  if (is_root() && request.json != "-") fmt::print("{}", decomposition_summary(report, request));
}

}  // namespace rubato::app
