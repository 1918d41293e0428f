#include "eig_command.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <regex>

#include "common/accuracy.hpp"
#include "common/operation_counts.hpp"
#include "common/program.hpp"
#include "common/scalar_type.hpp"
#include "internal/checks.hpp"
#include "internal/outputs.hpp"
#include "outputs.hpp"
#include "report.hpp"
#include "rubato/rubato.hpp"
#include "size_mismatch.hpp"
#include "stopwatch.hpp"

namespace rubato::app {

namespace {

/// Parses --range I:J, which counts from 1 and includes both ends.
EigenOptions options_for(const std::string& range, Index n) {
  if (range.empty()) return {};
  std::smatch ends;
  const bool is_range = std::regex_match(range, ends, std::regex(R"((\d{1,15}):(\d{1,15}))"));
  const Index first = is_range ? std::stol(ends[1]) : 0;
  const Index last = is_range ? std::stol(ends[2]) : 0;
  if (first < 1 || first > last || last > n)
    throw InvalidArgument(fmt::format("--range {}: expected I:J with 1 <= I <= J <= {}", range, n));
  return {.first = first - 1, .count = last - first + 1};
}

struct Operands {
  Input a, b;
  MatrixInfo common;  ///< Both are read with this size and type.
};

Operands describe_pair(const Request& request) {
  const Input input_a = describe_input(MPI_COMM_WORLD, request.a);
  require_square(input_a, "eig");
  const Input input_b = request.b.empty() ? input_a : describe_input(MPI_COMM_WORLD, request.b);
  MatrixInfo a = input_a.matrix;
  const MatrixInfo& b = input_b.matrix;
  if (b.rows != a.rows || b.cols != a.cols) {
    throw InvalidArgument(fmt::format("{} is {} x {}, so {} must be too, and it is {} x {}",
                                      request.a, a.rows, a.cols, request.b, b.rows, b.cols));
  }
  a.type = request.type.value_or(common_type(a.type, b.type));
  return {input_a, input_b, a};
}

void check_eig_outputs(const Context& context, const EigRequest& request, const MatrixInfo& a) {
  const Request& common = request.common;
  const Index count = options_for(request.range, a.rows).count.value_or(a.rows);
  const ScalarType real = is_single_type(a.type) ? ScalarType::float32 : ScalarType::float64;
  for (const auto& [output, result] :
       {std::pair(common.output, MatrixInfo{count, 1, real, Shape::vector}),
        std::pair(request.vectors, MatrixInfo{a.rows, count, a.type})}) {
    if (output.empty()) continue;
    check_matrix_space(MPI_COMM_WORLD, output, result);
    if (common.b.empty() && !common.dry_run)
      require_no_operand_as_eigenpairs(context, output, a.rows);
  }
}

template <Scalar T>
class Eig {
 public:
  /// Allocates all the matrices and checks that the plan fits, before anything is read.
  Eig(const Context& context, const EigRequest& request, const Operands& operands, Report& report)
      : request_(request.common),
        operands_(operands),
        vectors_(request.vectors),
        options_(options_for(request.range, report.n)),
        report_(report),
        a_(context, report.n, report.n) {
    if (!request_.b.empty()) b_.emplace(context, report.n, report.n);
    if (!vectors_.empty()) z_.emplace(context, report.n, options_.count.value_or(report.n));
    report.plan = plan_eig(a_, z_.has_value(), options_);
    report.needs = report.plan.needs;
  }

  Spectrum run() {
    const Stopwatch reading;
    read_input(operands_.a, a_);
    if (b_) read_input(operands_.b, *b_);
    report_.read_seconds = reading.seconds();
    const Stopwatch solving;
    Spectrum spectrum = solve();
    report_.seconds.factor = solving.seconds();
    report_.has_run = true;
    report_.rcond = spectrum.rcond_of_b;
    report_.gflops = eig_operations(report_.n, is_complex<T>, z_ ? z_->cols() : 0) /
                     *report_.seconds.factor / 1e9;
    if (request_.check && z_) check(spectrum.values, *z_);
    write(spectrum.values);
    return spectrum;
  }

 private:
  Cholesky<T> factor(const Matrix<T>& b) const {
    require_hermitian(b, request_.b + ": the matrix");
    Cholesky<T> factored = cholesky(b, Uplo::lower, {.precision = Precision::full});
    if (factored.ok()) return factored;
    throw NumericalError(
        fmt::format("{}: the matrix is not positive definite: pivot {} is not positive", request_.b,
                    factored.info()));
  }

  Spectrum solve() const {
    const std::optional<Cholesky<T>> b = b_ ? std::optional(factor(*b_)) : std::nullopt;
    try {
      if (b) return z_ ? eig(a_, *b, *z_, options_) : eigenvalues(a_, *b, options_);
      return z_ ? eig(a_, *z_, options_) : eigenvalues(a_, options_);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(request_.a + ": " + error.what());
    } catch (const NumericalError& error) {
      throw NumericalError(request_.a + ": " + error.what());
    }
  }

  void check(const std::vector<double>& values, const Matrix<T>& z) {
    // The Cholesky factorization has overwritten B.
    if (b_) read_input(operands_.b, *b_);
    const Accuracy accuracy = measure_eigenpairs(a_, b_, values, z);
    report_.backward_error = accuracy.residual;
    report_.orthogonality = accuracy.orthogonality;
    const double bound =
        30 * static_cast<double>(report_.n) * std::numeric_limits<Real<T>>::epsilon();
    if (accuracy.residual <= bound && accuracy.orthogonality <= bound) return;
    report_.warnings.push_back(fmt::format(
        "the residual of {:.1e} or the orthogonality of {:.1e} is more than rounding explains{}",
        accuracy.residual, accuracy.orthogonality, b_ ? "; B may be near to singular" : ""));
    print_warning(report_.warnings.back());
  }

  void write(const std::vector<double>& values) {
    if (!z_ && request_.output.empty()) return;
    const Stopwatch writing;
    const Matrix<Real<T>> w(a_.context(), std::ssize(values), 1);
    w.fill([&](Index i, Index) { return values[i]; });
    if (!z_) {
      write_matrix(request_.output, w, Shape::vector);
    } else if (request_.output.empty()) {
      write_matrix(vectors_, *z_);
    } else {
      write_eigenpairs(request_.output, w, vectors_, *z_);
    }
    report_.write_seconds = writing.seconds();
  }

  const Request& request_;
  const Operands& operands_;
  const std::string& vectors_;
  EigenOptions options_;
  Report& report_;
  Matrix<T> a_;
  std::optional<Matrix<T>> b_, z_;
};

}  // namespace

void run_eig(const EigRequest& request) {
  const Stopwatch total;
  const Request& common = request.common;
  require_apart({common.a, common.b}, {common.output, request.vectors, common.json});
  for (const std::string& output : {common.output, request.vectors}) {
    if (!output.empty()) check_matrix_path(MPI_COMM_WORLD, output);
  }
  check_json_target(common.json);
  const Operands operands = describe_pair(common);
  const MatrixInfo& a = operands.common;
  const Context context(MPI_COMM_WORLD, common.options);
  check_eig_outputs(context, request, a);

  Report report;
  report.type = a.type;
  report.m = report.n = a.rows;
  report.spectrum = with_scalar_type(a.type, [&]<Scalar T>() {
    Eig<T> eig(context, request, operands, report);
    return common.dry_run ? Spectrum{} : eig.run();
  });
  report.add_context(context);
  report.total_seconds = total.seconds();
  write_json(common.json, to_json(report));
  if (is_root() && common.json != "-") fmt::print("{}", eig_summary(report, common));
}

}  // namespace rubato::app
