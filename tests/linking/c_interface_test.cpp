// Tests the C interface through the library that users link. examples/ shows that it compiles as C.
#include <numeric>

#include "linking/c_fixture.hpp"

namespace rubato::test {
namespace {

TEST_F(C, SolvesInAllTypes) {
  expect_solves<float>(RUBATO_FLOAT, 1e-3);
  expect_solves<double>(RUBATO_DOUBLE, 1e-12);
  expect_solves<std::complex<float>>(RUBATO_COMPLEX_FLOAT, 1e-3);
  expect_solves<std::complex<double>>(RUBATO_COMPLEX_DOUBLE, 1e-12);
}

TEST_F(C, RefinesInMixedPrecisionAndReportsIt) {
  rubato_options options{};
  SUCCEEDS(rubato_options_set(&options, "precision", "mixed"));
  rubato_context_destroy(&context);
  SUCCEEDS(rubato_context_create(MPI_COMM_WORLD, options, &context));
  rubato_options_destroy(&options);
  expect_solves<std::complex<double>>(RUBATO_COMPLEX_DOUBLE, 1e-12);
  EXPECT_EQ(text("precision"), "mixed");
  EXPECT_GT(number("iterations"), 0);
  EXPECT_EQ(number("fell_back"), 0);
  std::vector<int64_t> pivots(n);
  expect_failure(rubato_pivots(factors, pivots.data(), n), "unfactored");
  const char* before = nullptr;
  SUCCEEDS(rubato_report_text(factors, "precision", &before));
  SUCCEEDS(rubato_invert(factors));
  EXPECT_EQ(number("fell_back"), 1);
  EXPECT_EQ(text("precision"), "full");
  EXPECT_STREQ(before, "mixed");

  // A later call's warning reaches the report of these factors too.
  EXPECT_EQ(text("warnings").find("not used"), std::string::npos);
  rubato_factors other{};
  SUCCEEDS(rubato_qr(read("gen:random:37"), &other));
  rubato_factors_destroy(&other);
  EXPECT_NE(text("warnings").find("mixed precision is not used"), std::string::npos);
}

TEST_F(C, SolvesASystemInOneCheckedCall) {
  SUCCEEDS(rubato_context_set_stream(context, nullptr));
  const rubato_matrix a = read("gen:minij:37");
  const rubato_matrix x = read("gen:random:37x2");
  SUCCEEDS(rubato_solve_system(a, read("gen:random:37x2"), x, nullptr, &solution));
  SUCCEEDS(rubato_context_unset_stream(context));
  EXPECT_LT(residual(RUBATO_NO_TRANSPOSE, a, x, read("gen:random:37x2")), 1e-13);
  double error = NAN;
  const char* method = nullptr;
  SUCCEEDS(rubato_solution_number(solution, "error_estimate", &error));
  SUCCEEDS(rubato_solution_text(solution, "method", &method));
  EXPECT_LT(error, 1e-11);
  EXPECT_STREQ(method, "cholesky");
  rubato_solution_destroy(&solution);

  rubato_matrix zeros{};
  SUCCEEDS(rubato_matrix_create(context, RUBATO_DOUBLE, {n, n, 4, 4, 0, 0}, RUBATO_HOST, &zeros));
  matrices.push_back(zeros);
  const rubato_solve_options by_lu{RUBATO_BY_LU, 0, 0};
  expect_failure(rubato_solve_system(zeros, read("gen:random:37x2"), x, &by_lu, &solution),
                 "singular", RUBATO_NUMERICAL_ERROR);
  double info = 0;
  SUCCEEDS(rubato_solution_number(solution, "info", &info));
  EXPECT_EQ(info, 1);
  rubato_solution_destroy(&solution);
  const rubato_solve_options wrong{RUBATO_LOWER, 0, 0};
  expect_failure(rubato_solve_system(a, read("gen:random:37x2"), x, &wrong, nullptr), "a method");
}

TEST_F(C, FindsEigenvaluesAlsoOfAPair) {
  std::vector<double> values(n);
  const rubato_matrix a = read("gen:minij:37");
  SUCCEEDS(rubato_eig(a, {}, nullptr, values.data(), n, {}));
  EXPECT_NEAR(std::accumulate(values.begin(), values.end(), 0.0), 703, 1e-10);
  std::vector<double> errors(n);
  SUCCEEDS(rubato_eig_with_errors(a, {}, nullptr, values.data(), errors.data(), n, {}));
  EXPECT_TRUE(errors[0] > 0 && errors[0] < 1e-10);
  expect_failure(rubato_eig(a, {}, nullptr, values.data(), n - world_rank() - 1, {}),
                 "room for 36");
  expect_failure(rubato_eig(read("gen:random:37"), {}, nullptr, values.data(), n, {}),
                 "not symmetric");

  SUCCEEDS(rubato_cholesky(read("gen:minij:37"), RUBATO_LOWER, &factors));
  const rubato_eig_options two{RUBATO_UPPER, 5, 2, 0};
  SUCCEEDS(rubato_eig(a, factors, &two, values.data(), 2, read("gen:random:37x2")));
  EXPECT_NEAR(values[1], 1, 1e-12);
  expect_failure(
      rubato_eig(read("gen:minij:37", RUBATO_FLOAT), factors, &two, values.data(), 2, {}),
      "scalar type");
}

TEST_F(C, WorksInTheCallersArray) {
  const rubato_layout layout{n, n, 4, 4, 0, 0};
  rubato_share local_size;
  SUCCEEDS(rubato_context_share(context, layout, &local_size));
  std::vector<double> array(local_size.rows * local_size.cols);
  rubato_matrix& a = matrices.emplace_back();
  expect_failure(rubato_matrix_view(context, RUBATO_DOUBLE, layout, array.data(), local_size.rows,
                                    local_size.cols - (world_rank() == 0 ? 1 : 0), RUBATO_HOST, &a),
                 "columns, but this rank holds");
  SUCCEEDS(rubato_matrix_view(context, RUBATO_DOUBLE, layout, array.data(), local_size.rows,
                              local_size.cols, RUBATO_HOST, &a));
  const rubato_matrix view = a;
  SUCCEEDS(rubato_copy(read("gen:minij:37"), view, RUBATO_TRANSPOSE));
  SUCCEEDS(rubato_lu(view, &factors));

  std::vector<int64_t> pivots(n);
  expect_failure(rubato_pivots(factors, pivots.data(), n - 1), "room for 36");
  SUCCEEDS(rubato_pivots(factors, pivots.data(), n));
  EXPECT_EQ(pivots.back(), n);
  double value = NAN;
  SUCCEEDS(rubato_log_abs_det(factors, &value));
  EXPECT_NEAR(value, 0, 1e-12);
  SUCCEEDS(rubato_rcond(factors, &value));
  EXPECT_NEAR(value * 4 * (n * (n + 1.0) / 2), 1.5, 0.6);

  SUCCEEDS(rubato_invert(factors));
  for (int64_t k = 0; k < std::ssize(array); ++k) {
    const int64_t i = rubato_global_row(view, k % local_size.rows);
    const int64_t j = rubato_global_col(view, k / local_size.rows);
    const int expected = i == j ? (i == n - 1 ? 1 : 2) : std::abs(i - j) == 1 ? -1 : 0;
    EXPECT_NEAR(array[k], expected, 1e-12);
  }
  EXPECT_EQ(rubato_global_row(view, local_size.rows), -1);
  rubato_matrix_info info;
  SUCCEEDS(rubato_matrix_describe(view, &info));
  EXPECT_TRUE(info.type == RUBATO_DOUBLE && info.memory == RUBATO_HOST &&
              info.data == array.data());
}

TEST_F(C, ReachesAllOfQr) {
  const rubato_matrix q = read("gen:random:37x5");
  const rubato_matrix x = read("gen:random:5");
  SUCCEEDS(rubato_qr(read("gen:random:37x5"), &factors));
  SUCCEEDS(rubato_qr_solve(factors, RUBATO_NO_TRANSPOSE, q, x));
  EXPECT_LT(residual(RUBATO_NO_TRANSPOSE, q, x, read("gen:random:37x5")), 1e-14);
  SUCCEEDS(rubato_form_q(factors, q));
  SUCCEEDS(rubato_apply_q(factors, RUBATO_LEFT, RUBATO_TRANSPOSE, q));
  double norm = NAN;
  SUCCEEDS(rubato_norm(q, RUBATO_ONE_NORM, &norm));
  EXPECT_NEAR(norm, 1, 1e-13);

  std::vector<double> tau(5);
  expect_failure(rubato_tau(factors, RUBATO_FLOAT, tau.data(), 5), "another scalar type");
  SUCCEEDS(rubato_tau(factors, RUBATO_DOUBLE, tau.data(), 5));
  EXPECT_NEAR(tau.back(), 1.5, 0.5);
  expect_failure(rubato_solve(factors, RUBATO_NO_TRANSPOSE, q), "rubato_solve is not for qr");
}

TEST_F(C, FindsTheRankAndTheSolutionOfLeastNorm) {
  const rubato_matrix a = read("gen:random:20x37");
  const rubato_matrix b = read("gen:random:20x2");
  const rubato_matrix x = read("gen:random:37x2");
  const int64_t leading = 30;
  rubato_rank_options options{0, 0, nullptr, 1, 0, 0};
  expect_failure(rubato_qrcp(a, &options, &factors), "leading is a null pointer");
  options.leading = &leading;
  SUCCEEDS(rubato_qrcp(read("gen:random:20x37"), &options, &factors));
  EXPECT_EQ(number("rank"), 20);
  EXPECT_GT(number("rank_tolerance"), 0);
  EXPECT_EQ(text("pivoting"), "exact");
  std::vector<int64_t> columns(n);
  SUCCEEDS(rubato_permutation(factors, columns.data(), n));
  EXPECT_EQ(columns[0], leading);
  expect_failure(rubato_qr_solve(factors, RUBATO_ADJOINT, x, b), "no op");
  SUCCEEDS(rubato_qr_solve(factors, RUBATO_NO_TRANSPOSE, b, x));
  EXPECT_LT(residual(RUBATO_NO_TRANSPOSE, a, x, b), 1e-13);
  SUCCEEDS(rubato_apply_q(factors, RUBATO_LEFT, RUBATO_ADJOINT, b));
}

TEST_F(C, TakesOptionsAndGivesAReport) {
  rubato_options options{};
  std::string logged;
  const auto log = [](const char* warning, void* user) {
    *static_cast<std::string*>(user) = warning;
  };
  SUCCEEDS(rubato_options_set(&options, "block", "5"));
  SUCCEEDS(rubato_options_set(&options, "backend", "cpu"));
  SUCCEEDS(rubato_options_set(&options, "threads", "999"));
  SUCCEEDS(rubato_options_set_log(&options, log, &logged));
  rubato_context other;
  SUCCEEDS(rubato_context_create(MPI_COMM_WORLD, options, &other));
  rubato_context_destroy(&other);
  EXPECT_EQ(logged.find("999 threads") != std::string::npos, world_rank() == 0);

  SUCCEEDS(rubato_options_set(&options, "threads", "1"));
  rubato_context_destroy(&context);
  SUCCEEDS(rubato_context_create(MPI_COMM_WORLD, options, &context));
  SUCCEEDS(rubato_lu(read("gen:random:37"), &factors));
  EXPECT_EQ(number("block"), 5);
  EXPECT_GT(number("gflops"), 0);
  EXPECT_TRUE(std::isnan(number("joules")));
  EXPECT_EQ(text("backend") + text("pivoting"), "cpupartial");
  double unused = 0;
  expect_failure(rubato_report_number(factors, "mood", &unused), ", block, ");

  if (world_rank() == 0)
    expect_failure(rubato_options_set(&options, "grid", "two"), "grid: \"two\"");
  expect_failure(rubato_context_create(MPI_COMM_WORLD, options, &other), "grid: \"two\"");
  expect_failure(rubato_options_set(&options, "colour", "red"), "no setting \"colour\"");
  rubato_options_destroy(&options);
}

TEST_F(C, GivesTheInfoOfAMatrixThatIsNotDefinite) {
  expect_failure(rubato_cholesky(read("gen:random:37"), RUBATO_LOWER, &factors),
                 "not positive definite", RUBATO_NUMERICAL_ERROR);
  EXPECT_GT(number("info"), 0);
  expect_failure(rubato_invert(factors), "not positive definite", RUBATO_NUMERICAL_ERROR);
}

TEST_F(C, RefusesEverywhereWhatIsWrongOnOneRank) {
  const bool is_faulty = world_rank() == 0;
  const rubato_matrix a = read("gen:spd:37");
  const rubato_matrix b = read("gen:random:37x1");
  const rubato_matrix single = read("gen:random:37x1", RUBATO_FLOAT);
  expect_failure(rubato_cholesky(a, is_faulty ? int{RUBATO_LEFT} : RUBATO_LOWER, &factors),
                 "a triangle");
  expect_failure(rubato_lu(a, is_faulty ? nullptr : &factors), "null pointer");
  EXPECT_EQ(factors.state, nullptr);
  SUCCEEDS(rubato_lu(a, &factors));
  expect_failure(rubato_solve(factors, RUBATO_TRANSPOSE, is_faulty ? single : b),
                 "another scalar type");
  expect_failure(rubato_solve(factors, RUBATO_TRANSPOSE, is_faulty ? rubato_matrix{} : b),
                 "B is empty");
  rubato_matrix result = a;
  expect_failure(rubato_submatrix(a, is_faulty ? 1 : 0, 0, n, n, &result), "does not lie within");
  EXPECT_EQ(result.state, nullptr);
  expect_failure(rubato_read_matrix(context, "missing.npy", RUBATO_DOUBLE, RUBATO_HOST, &result),
                 "missing.npy");
  expect_failure(rubato_matrix_create(context, RUBATO_DOUBLE, {1 << 25, 1 << 25, 9, 9, 0, 0},
                                      RUBATO_HOST, &result),
                 "memory", RUBATO_OUT_OF_MEMORY);
  expect_failure(rubato_invert({}), "is empty");
  rubato_context none;
  expect_failure(rubato_context_create(MPI_COMM_NULL, {}, &none), "MPI_COMM_NULL");
}

}  // namespace
}  // namespace rubato::test
