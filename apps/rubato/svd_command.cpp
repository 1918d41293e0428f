#include "svd_command.hpp"

#include "common/operation_counts.hpp"
#include "decomposition.hpp"
#include "rubato/rubato.hpp"

namespace rubato::app {

namespace {

template <Scalar T>
class Svd {
 public:
  /// Allocates all the matrices, before anything is read.
  Svd(const Context& context, const SvdRequest& request, Report& report)
      : context_(context), request_(request), report_(report), a_(context, report.m, report.n) {
    const Index k = std::min(report.m, report.n);
    if (!request.left.empty()) u_.emplace(context, report.m, k);
    if (!request.right.empty()) v_.emplace(context, report.n, k);
    // The SVD solves an eigenproblem of order k, whose plan says where it runs.
    try {
      report.plan = plan_eig(a_.submatrix(0, 0, k, k), true);
    } catch (const OutOfMemory& error) {
      throw OutOfMemory(fmt::format("not even the SVD's eigenproblem fits: {}", error.what()));
    }
  }

  void run(const Input& input) {
    const Stopwatch reading;
    read_input(input, a_);
    report_.read_seconds = reading.seconds();
    std::vector<double>& values = report_.singular_values.emplace();
    measure_decomposition(context_, report_, [&] {
      values = naming_errors(input.name,
                             [&] { return svd<T>(a_, u_ ? &*u_ : nullptr, v_ ? &*v_ : nullptr); });
      return svd_operations(a_.rows(), a_.cols(), is_complex<T>, u_.has_value(), v_.has_value());
    });
    if (!values.empty()) {
      report_.rcond = ratio(values.back(), values.front());
      if (request_.common.check) check(values);
    }
    std::vector<MatrixOutput<T>> vectors;
    if (u_) vectors.push_back({request_.left, *u_});
    if (v_) vectors.push_back({request_.right, *v_});
    write_results(context_, request_.common.output, values, vectors, report_);
  }

 private:
  void check(const std::vector<double>& values) {
    if (u_ && v_) return report_accuracy<T>(measure_svd(a_, values, *u_, *v_), report_);
    if (u_) report_accuracy<T>(measure_singular_vectors(a_, Op::none, values, *u_), report_);
    if (v_) report_accuracy<T>(measure_singular_vectors(a_, Op::adjoint, values, *v_), report_);
  }

  const Context& context_;
  const SvdRequest& request_;
  Report& report_;
  Matrix<T> a_;
  std::optional<Matrix<T>> u_, v_;
};

}  // namespace

void run_svd(const SvdRequest& request) {
  const Stopwatch total;
  const Request& common = request.common;
  check_decomposition_paths(common, {request.left, request.right});
  const Input a = describe_input(MPI_COMM_WORLD, common.a);
  Report report;
  report.type = common.type.value_or(a.matrix.type);
  report.m = a.matrix.rows;
  report.n = a.matrix.cols;
  const Index k = std::min(report.m, report.n);
  check_space_for(common.output, values_info(k, report.type));
  check_space_for(request.left, {report.m, k, report.type});
  check_space_for(request.right, {report.n, k, report.type});

  const Context context(MPI_COMM_WORLD, common.options);
  with_scalar_type(report.type, [&]<Scalar T>() { Svd<T>(context, request, report).run(a); });
  deliver_report(context, common, total, report);
}

}  // namespace rubato::app
