#include "outputs.hpp"

#include <mpi.h>

#include <cmath>
#include <filesystem>

#include "common/json_output.hpp"
#include "common/program.hpp"
#include "common/scalar_type.hpp"
#include "internal/checks.hpp"
#include "internal/outputs.hpp"
#include "rubato/rubato.hpp"

namespace rubato::app {

namespace fs = std::filesystem;

namespace {

/// Describes the matrix that an output file already holds, if it holds one.
std::optional<MatrixInfo> existing_matrix(const std::string& output) {
  if (output.empty()) return {};
  try {
    return describe_matrix(MPI_COMM_WORLD, output);
  } catch (const InvalidArgument&) {
    return {};
  }
}

[[noreturn]] void refuse_operand(const std::string& output, const MatrixInfo& existing) {
  throw InvalidArgument(
      fmt::format("{}: holds a {} x {} matrix that looks like an input, and would be overwritten; "
                  "name another output, or remove the file",
                  output, existing.rows, existing.cols));
}

/// Tells an input from earlier eigenvectors. A matrix of eigenvectors is seldom Hermitian, and even
/// then its columns have norm 1.
template <Scalar T>
bool holds_hermitian_operand(const Context& context, const std::string& path) {
  constexpr double tolerance = 1e-5;
  try {
    const Matrix<T> existing = read_matrix<T>(context, path);
    const double column_norm = norm(Norm::frobenius, existing) / std::sqrt(existing.cols());
    return std::abs(column_norm - 1) > tolerance && is_hermitian(existing, tolerance);
  } catch (const InvalidArgument&) {
    return false;
  }
}

}  // namespace

// Rank 0 writes the files, so its view of the file system decides.
bool is_same_file(const std::string& first, const std::string& second) {
  if (first.empty() || second.empty()) return false;
  std::error_code missing;
  // Neither file need exist yet.
  const auto canonical = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(path, missing), missing);
  };
  bool same = is_root() && (fs::equivalent(first, second, missing) ||
                            (canonical(first) == canonical(second) && !canonical(first).empty()));
  MPI_Bcast(&same, 1, MPI_CXX_BOOL, 0, MPI_COMM_WORLD);
  return same;
}

void require_apart(const std::vector<std::string>& inputs,
                   const std::vector<std::string>& outputs) {
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    const auto is_same = [&](const std::string& other) { return is_same_file(*output, other); };
    if (std::ranges::any_of(inputs, is_same, file_of_input))
      throw InvalidArgument(*output + ": is an input, and would be overwritten");
    if (std::any_of(outputs.begin(), output, is_same))
      throw InvalidArgument(*output + ": is named for two outputs");
  }
}

void check_report_paths(const Request& request) {
  if (request.trace == "-") throw InvalidArgument("--trace needs a file, not standard output");
  if (!request.trace.empty()) check_json_path(MPI_COMM_WORLD, request.trace);
  check_json_target(request.json);
}

void require_no_operand_as_x(const Job& job) {
  if (job.request.goal != Goal::solution || !job.request.b.empty()) return;
  const auto existing = existing_matrix(job.request.output);
  if (existing && existing->rows == job.a.rows && existing->cols >= std::max<Index>(job.a.cols, 2))
    refuse_operand(job.request.output, *existing);
}

void require_no_operand_as_eigenpairs(const Context& context, const std::string& output, Index n) {
  const auto existing = existing_matrix(output);
  if (!existing || n < 2 || existing->rows != n || existing->cols != n) return;
  if (with_scalar_type(existing->type,
                       [&]<Scalar T>() { return holds_hermitian_operand<T>(context, output); }))
    refuse_operand(output, *existing);
}

std::optional<std::string> check_output_space(const Job& job) {
  const std::string& output = job.request.output;
  if (output.empty()) return {};
  if (job.request.goal == Goal::solution) {
    check_matrix_space(MPI_COMM_WORLD, output, {job.a.cols, job.b.cols, job.type, job.b.shape});
    return {};
  }
  const auto [cols, rows] = std::minmax(job.a.rows, job.a.cols);
  check_factors_space(MPI_COMM_WORLD, output, {job.methods.back(), job.type, rows, cols});
  try {
    check_factors_space(MPI_COMM_WORLD, output, {job.methods.front(), job.type, rows, cols});
    return {};
  } catch (const IoError& error) {
    return fmt::format("the factors fit only if A is positive definite; by LU, {}", error.what());
  }
}

}  // namespace rubato::app
