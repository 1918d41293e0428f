#include "job.hpp"

#include <fmt/core.h>

#include "common/scalar_type.hpp"
#include "internal/checks.hpp"
#include "internal/placement.hpp"
#include "local/method.hpp"
#include "rubato/error.hpp"
#include "rubato/storage.hpp"
#include "size_mismatch.hpp"

namespace rubato::app {

namespace {

Input describe_a(Job& job) {
  const Request& request = job.request;
  Input input = describe_input(MPI_COMM_WORLD, request.a);
  const MatrixInfo& a = job.a = input.matrix;
  if (request.method && traits_of(*request.method).inverts)
    require_square(input, fmt::format("--method {}", to_string(*request.method)));
  job.methods = {request.method.value_or(a.rows == a.cols ? Method::lu : Method::qr)};
  if (request.method || a.rows != a.cols) return input;
  if (request.goal == Goal::solution && request.checkpoint.empty())
    job.methods.push_back(Method::ldl);
  job.methods.push_back(Method::cholesky);
  return input;
}

Input describe_saved_factors(Job& job) {
  const Request& request = job.request;
  const FactorsInfo saved = describe_factors(MPI_COMM_WORLD, request.factors);
  job.a = {saved.rows, saved.cols, saved.type};
  if (saved.of_transpose) std::swap(job.a.rows, job.a.cols);
  job.methods = {saved.method};
  const bool can_solve =
      saved.method == Method::qr ? saved.rows >= saved.cols : saved.rows == saved.cols;
  if (!can_solve || saved.of_transpose != job.is_transposed()) {
    throw InvalidArgument(
        fmt::format("{}: holds {} factors of a shape that `rubato factor` does not write",
                    request.factors, to_string(saved.method)));
  }
  if (request.method.value_or(saved.method) != saved.method ||
      request.type.value_or(saved.type) != saved.type) {
    throw InvalidArgument(
        fmt::format("{}: holds {} factors of type {}, which --method and --type cannot change",
                    request.factors, to_string(saved.method), type_letter(saved.type)));
  }
  return {{job.a}, request.factors};
}

MatrixInfo describe_b(const Input& b, const Input& a) {
  if (b.may_be_a_vector && b.matrix.cols == a.matrix.rows)
    return {b.matrix.cols, 1, b.matrix.type, Shape::vector};
  require_same_rows(a, b);
  if (b.may_have_thousands) {
    throw InvalidArgument(fmt::format(
        "{}, line {}: each line may be one number with separators of thousands; save the file "
        "without them, "
        "or begin it with the line \"sep=,\" or \"sep=space\" if it has several columns",
        b.name, b.first_row.line));
  }
  if (!b.commas.may_be_one_column) return b.matrix;
  // Lines such as "1,5" may be one right-hand side or two. Decimal commas in A settle it as one.
  if (a.commas.suggests_decimals) return {b.matrix.rows, 1, b.matrix.type, Shape::vector};
  throw InvalidArgument(
      fmt::format("{}, line {}: the commas in the file may separate two columns, or mark the "
                  "decimals or thousands of one; "
                  "begin it with the line \"sep=,\" for two, or \"sep=;\" for one",
                  b.name, b.first_row.line));
}

Index local_bytes(const Context& context, ScalarType type, const Layout& layout) {
  const Index entry_bytes = with_scalar_type(type, []<Scalar T>() { return Index{sizeof(T)}; });
  return context.row_axis(layout).local_size() * context.col_axis(layout).local_size() *
         entry_bytes;
}

}  // namespace

Job describe_job(const Request& request) {
  Job job;
  job.request = request;
  job.input_a = (request.factors.empty() ? describe_a : describe_saved_factors)(job);
  const MatrixInfo& a = job.a;
  if (!request.b.empty()) job.input_b = describe_input(MPI_COMM_WORLD, request.b);
  job.b = request.b.empty()
              ? MatrixInfo{a.rows, request.goal == Goal::solution ? 1 : 0, a.type, Shape::vector}
              : describe_b(job.input_b, job.input_a);
  job.type =
      request.type.value_or(request.factors.empty() ? common_type(a.type, job.b.type) : a.type);
  if (!request.factors.empty() && is_complex_type(job.b.type) && !is_complex_type(job.type)) {
    throw InvalidArgument(fmt::format(
        "{}: holds complex numbers, and the factors in {} are real; factor with --type z",
        request.b, request.factors));
  }
  return job;
}

Forecast plan_placement(const Context& context, const Job& job) {
  const Request& request = job.request;
  const bool checks = request.check && request.factors.empty();
  const Index columns = request.goal == Goal::factors ? 1 : job.b.cols;
  Problem problem{job.type,
                  job.a.rows,
                  job.a.cols,
                  job.methods,
                  job.is_transposed(),
                  solve_vectors_bytes(context, job.type, job.a.rows, job.a.cols, columns, checks)};
  // LDL works only in core, and the solver takes LU in its place if it does not fit.
  if (!request.method) std::erase(problem.methods, Method::ldl);
  for (const Index rows : {job.a.rows, job.a.cols})  // B and X
    problem.other_host_bytes += local_bytes(context, job.type, context.layout(rows, job.b.cols));
  // The minimum-norm solution needs a copy of R.
  if (job.methods.front() == Method::qrcp && job.a.rows < job.a.cols) {
    const Index rank = std::min(job.a.rows, job.request.max_rank.value_or(job.a.rows));
    problem.other_host_bytes += local_bytes(context, job.type, context.layout(rank, job.a.cols));
  }
  FactorOptions options;
  if (!job.request.checkpoint.empty()) options.precision = Precision::full;
  try {
    Forecast placement = forecast(context, problem, options);
    if (job.input_a.is_parallel && fits_on_gpus(context, problem, placement))
      placement.memory = Memory::device;
    return placement;
  } catch (const OutOfMemory& error) {
    if (job.b.cols <= 1) throw;
    throw OutOfMemory(fmt::format("{} (all {} columns of B and X are kept in host memory)",
                                  error.what(), job.b.cols));
  }
}

}  // namespace rubato::app
