#include "eig_command.hpp"

#include <cstdlib>
#include <iostream>
#include <regex>

#include "common/operation_counts.hpp"
#include "decomposition.hpp"
#include "internal/checks.hpp"
#include "progress.hpp"
#include "rubato/rubato.hpp"
#include "size_mismatch.hpp"

namespace rubato::app {

namespace {

/// Parses --range I:J, which counts from 1 and includes both ends.
EigenOptions options_for_range(const std::string& range, Index n) {
  std::smatch ends;
  const bool is_range = std::regex_match(range, ends, std::regex(R"((\d{1,15}):(\d{1,15}))"));
  const Index first = is_range ? std::stol(ends[1]) : 0;
  const Index last = is_range ? std::stol(ends[2]) : 0;
  if (first < 1 || first > last || last > n)
    throw InvalidArgument(fmt::format("--range {}: expected I:J with 1 <= I <= J <= {}", range, n));
  return {.first = first - 1, .count = last - first + 1};
}

/// Parses --between LOW:HIGH.
EigenOptions options_for_interval(const std::string& interval) {
  const auto number = [](const std::string& text) -> double {
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    return text.empty() || *end != 0 ? NAN : value;
  };
  const std::size_t colon = interval.find(':');
  const double low = number(interval.substr(0, colon));
  const double high = colon == std::string::npos ? NAN : number(interval.substr(colon + 1));
  if (!(low < high))
    throw InvalidArgument(fmt::format("--between {}: expected LOW:HIGH with LOW < HIGH", interval));
  return {.between = std::pair(low, high)};
}

EigenOptions options_for(const EigRequest& request, Index n) {
  if (!request.between.empty()) return options_for_interval(request.between);
  return request.range.empty() ? EigenOptions{} : options_for_range(request.range, n);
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

void check_eig_outputs(const Context& context, const EigRequest& request, const MatrixInfo& a,
                       const EigenOptions& options) {
  const Request& common = request.common;
  // The number of values in an interval is not known yet.
  const Index count = options.between ? 1 : options.count.value_or(a.rows);
  for (const auto& [output, result] :
       {std::pair(common.output, values_info(count, a.type)),
        std::pair(request.vectors, MatrixInfo{a.rows, count, a.type})}) {
    check_space_for(output, result);
    if (common.b.empty() && !common.dry_run)
      require_no_operand_as_eigenpairs(context, output, a.rows);
  }
}

template <Scalar T>
class Eig {
 public:
  /// Allocates all the matrices and checks that the plan fits, before anything is read.
  Eig(const Context& context, const EigRequest& request, const Operands& operands,
      const EigenOptions& options, Report& report)
      : request_(request.common),
        operands_(operands),
        vectors_(request.vectors),
        options_(options),
        report_(report),
        a_(context, report.n, report.n) {
    if (!request_.b.empty()) b_.emplace(context, report.n, report.n);
    if (request.with_vectors || !vectors_.empty())
      z_.emplace(context, report.n, options_.count.value_or(report.n));
    report.plan = plan_eig(a_, z_.has_value(), options_);
    report.needs = report.plan.needs;
  }

  Spectrum run() {
    const Stopwatch reading;
    read_input(operands_.a, a_);
    if (b_) read_input(operands_.b, *b_);
    report_.read_seconds = reading.seconds();
    Spectrum spectrum;
    measure_decomposition(a_.context(), report_, [&] {
      spectrum = solve();
      return eig_operations(report_.n, is_complex<T>, z_ ? std::ssize(spectrum.values) : 0);
    });
    report_.rcond = spectrum.rcond_of_b;
    std::vector<MatrixOutput<T>> vectors;
    if (z_) {
      const Matrix<T> z = z_->submatrix(0, 0, report_.n, std::ssize(spectrum.values));
      if (request_.check && z.cols() > 0) check(spectrum.values, z);
      if (!vectors_.empty()) vectors.push_back({vectors_, z});
    }
    write_results(a_.context(), request_.output, spectrum.values, vectors, report_);
    return spectrum;
  }

 private:
  Cholesky<T> factor(const Matrix<T>& b) const {
    require_hermitian(b, request_.b + ": the matrix");
    Cholesky<T> factored =
        cholesky(b, Uplo::lower, {.precision = Precision::full, .observers = options_.observers});
    if (factored.ok()) return factored;
    throw NumericalError(
        fmt::format("{}: the matrix is not positive definite: pivot {} is not positive", request_.b,
                    factored.info()));
  }

  Spectrum solve() const {
    const std::optional<Cholesky<T>> b = b_ ? std::optional(factor(*b_)) : std::nullopt;
    return naming_errors(request_.a, [&] {
      EigenOptions options = options_;
      Progress progress(std::cerr, "eig");
      if (is_root()) options.observers.push_back(&progress);
      if (b) return z_ ? eig(a_, *b, *z_, options) : eigenvalues(a_, *b, options);
      return z_ ? eig(a_, *z_, options) : eigenvalues(a_, options);
    });
  }

  void check(const std::vector<double>& values, const Matrix<T>& z) {
    // The Cholesky factorization has overwritten B.
    if (b_) read_input(operands_.b, *b_);
    report_accuracy<T>(measure_eigenpairs(a_, b_, values, z), report_,
                       b_ ? "; B may be near to singular" : "");
  }

  const Request& request_;
  const Operands& operands_;
  const std::string& vectors_;
  const EigenOptions& options_;
  Report& report_;
  Matrix<T> a_;
  std::optional<Matrix<T>> b_, z_;
};

}  // namespace

void run_eig(const EigRequest& request) {
  const Stopwatch total;
  const Request& common = request.common;
  check_decomposition_paths(common, {request.vectors});
  const Operands operands = describe_pair(common);
  const MatrixInfo& a = operands.common;
  EigenOptions options = options_for(request, a.rows);
  const Context context(MPI_COMM_WORLD, common.options);
  check_eig_outputs(context, request, a, options);
  std::optional<Trace> trace;
  if (!common.trace.empty()) options.observers.push_back(&trace.emplace(context));

  Report report;
  report.type = a.type;
  report.m = report.n = a.rows;
  report.spectrum = with_scalar_type(a.type, [&]<Scalar T>() {
    Eig<T> eig(context, request, operands, options, report);
    return common.dry_run ? Spectrum{} : eig.run();
  });
  deliver_report(context, common, total, report, trace);
}

}  // namespace rubato::app
