// Tests the C interface's wrapped factors, factor files, checkpoints and options of single calls.
#include <algorithm>

#include "linking/c_fixture.hpp"
#include "support/shared_folder.hpp"

namespace rubato::test {
namespace {

class CFactors : public C {
 protected:
  void SetUp() override {
    C::SetUp();
    SUCCEEDS(rubato_options_set(&options.settings, "block", "4"));
  }

  void TearDown() override {
    rubato_options_destroy(&options.settings);
    rubato_checkpoint_destroy(&options.checkpoint);
    C::TearDown();
  }

  double solution_number(const char* name) const {
    double value = NAN;
    EXPECT_EQ(rubato_solution_number(solution, name, &value), RUBATO_SUCCESS);
    return value;
  }

  SharedFolder folder;
  std::string path = folder.path("a.rubato");
  rubato_factor_options options{};
};

TEST_F(CFactors, TakesTheSettingsOfOneCall) {
  const rubato_matrix x = read("gen:random:37x1");
  SUCCEEDS(rubato_cholesky_with(read("gen:spd:37"), RUBATO_UPPER, &options, next_factors()));
  EXPECT_EQ(number("block"), 4);
  expect_factors_of("gen:spd:37");
  SUCCEEDS(rubato_qr_with(read("gen:spd:37"), &options, next_factors()));
  EXPECT_EQ(number("block"), 4);
  SUCCEEDS(rubato_least_squares_with(read("gen:spd:37"), read("gen:random:37x1"), x, &options,
                                     next_factors()));
  EXPECT_EQ(number("block"), 4);
  EXPECT_LT(residual(RUBATO_NO_TRANSPOSE, read("gen:spd:37"), x, read("gen:random:37x1")), 1e-13);
  SUCCEEDS(rubato_options_set(&options.settings, "pivoting", "randomized"));
  SUCCEEDS(rubato_qrcp_with(read("gen:spd:37"), nullptr, &options, next_factors()));
  EXPECT_EQ(text("pivoting"), "randomized");

  // A setting that one rank has rejected fails the call on all.
  if (world_rank() == 0)
    expect_failure(rubato_options_set(&options.settings, "block", "x"), "block");
  expect_failure(rubato_lu_with(read("gen:spd:37"), &options, next_factors()), "block");
}

TEST_F(CFactors, LdlSolvesAndCountsTheEigenvaluesOfEachSign) {
  const auto indefinite = [&] {
    const rubato_matrix a = read("gen:random:37");
    EXPECT_EQ(rubato_mirror(RUBATO_UPPER, a, RUBATO_SYMMETRIC), RUBATO_SUCCESS);
    return a;
  };
  std::vector<double> values(n);
  SUCCEEDS(rubato_eig(indefinite(), {}, nullptr, values.data(), n, {}));
  const int64_t negative = std::ranges::lower_bound(values, 0) - values.begin();

  const rubato_matrix x = read("gen:random:37x2");
  SUCCEEDS(rubato_ldl_with(indefinite(), RUBATO_UPPER, RUBATO_SYMMETRIC, &options, next_factors()));
  SUCCEEDS(rubato_solve(factors, RUBATO_NO_TRANSPOSE, x));
  EXPECT_LT(residual(RUBATO_NO_TRANSPOSE, indefinite(), x, read("gen:random:37x2")), 1e-11);
  std::vector<int64_t> counts(3);
  SUCCEEDS(rubato_inertia(factors, counts.data()));
  EXPECT_EQ(counts, (std::vector<int64_t>{n - negative, negative, 0}));
  EXPECT_EQ(text("method"), "ldl");
  EXPECT_EQ(number("block"), 4);
  EXPECT_EQ(number("inertia.negative"), negative);
  expect_failure(rubato_invert(factors), "not for ldl");
  expect_failure(rubato_save_factors(factors, path.c_str(), 0), "LDL");

  const rubato_solve_options by_ldl{RUBATO_BY_LDL, 0, 0};
  SUCCEEDS(rubato_solve_system(indefinite(), read("gen:random:37x2"), x, &by_ldl, next_solution()));
  EXPECT_EQ(solution_number("inertia.positive"), n - negative);
  EXPECT_EQ(solution_number("inertia.zero"), 0);
}

TEST_F(CFactors, LdlOfAComplexSymmetricMatrixHasPivotsButNoInertia) {
  using Complex = std::complex<double>;
  const rubato_matrix a = read("gen:random:2", RUBATO_COMPLEX_DOUBLE);
  const std::vector<Complex> entries{0, {1, 2}, {1, 2}, 0};
  SUCCEEDS(rubato_scatter(a, 0, RUBATO_COMPLEX_DOUBLE, entries.data(), 2, 2, RUBATO_HOST));
  expect_failure(
      rubato_ldl(a, RUBATO_LOWER, on_last_rank<int>(0, RUBATO_SYMMETRIC), next_factors()),
      "a symmetry");
  SUCCEEDS(rubato_ldl(a, RUBATO_LOWER, RUBATO_SYMMETRIC, next_factors()));
  std::vector<Complex> subdiagonal(2);
  SUCCEEDS(rubato_subdiagonal(factors, RUBATO_COMPLEX_DOUBLE, subdiagonal.data(), 2));
  EXPECT_EQ(subdiagonal, (std::vector<Complex>{{1, 2}, 0}));
  expect_failure(rubato_subdiagonal(factors, RUBATO_DOUBLE, subdiagonal.data(), 2), "scalar type");
  std::vector<int64_t> numbers(3);
  SUCCEEDS(rubato_pivots(factors, numbers.data(), 2));
  EXPECT_EQ(numbers[1], 2);
  expect_failure(rubato_inertia(factors, numbers.data()), "no inertia");
  EXPECT_TRUE(std::isnan(number("inertia.zero")));
}

TEST_F(CFactors, WrapsCholeskyAndLuFactors) {
  const rubato_matrix a = read("gen:spd:37");
  double norm = NAN;
  double rcond = NAN;
  double again = NAN;
  SUCCEEDS(rubato_norm(a, RUBATO_ONE_NORM, &norm));
  SUCCEEDS(rubato_cholesky(a, RUBATO_UPPER, next_factors()));
  SUCCEEDS(rubato_rcond(factors, &rcond));
  const rubato_adoption adoption{5, 0};
  SUCCEEDS(rubato_cholesky_from_factors(a, RUBATO_UPPER, &adoption, next_factors()));
  expect_factors_of("gen:spd:37");
  EXPECT_EQ(number("block"), 5);
  EXPECT_EQ(number("can_estimate_rcond"), 0);
  EXPECT_TRUE(std::isnan(number("gflops")));
  SUCCEEDS(rubato_rcond_with_norm(factors, norm, &again));
  EXPECT_NEAR(again, rcond, 1e-12);

  const rubato_matrix general = read("gen:random:37");
  std::vector<int64_t> pivots(n);
  SUCCEEDS(rubato_lu(general, next_factors()));
  SUCCEEDS(rubato_pivots(factors, pivots.data(), n));
  expect_failure(rubato_lu_from_factors(general, on_last_rank(nullptr, pivots.data()), n, nullptr,
                                        next_factors()),
                 "pivots is a null pointer");
  expect_failure(rubato_lu_from_factors(general, pivots.data(), n - 1, nullptr, &factors),
                 "pivots");
  SUCCEEDS(rubato_lu_from_factors(general, pivots.data(), n, nullptr, &factors));
  expect_factors_of("gen:random:37");

  const double zero = 0;
  const rubato_adoption unchecked{0, 1};
  SUCCEEDS(rubato_scale(&zero, general));
  SUCCEEDS(rubato_lu_from_factors(general, pivots.data(), n, &unchecked, next_factors()));
  EXPECT_EQ(rubato_lu_from_factors(general, pivots.data(), n, nullptr, next_factors()),
            RUBATO_NUMERICAL_ERROR);
  EXPECT_EQ(number("info"), 1);
}

TEST_F(CFactors, WrapsQrFactorsAndSolvesWithR) {
  const rubato_matrix a = read("gen:random:37");
  std::vector<double> tau(n);
  SUCCEEDS(rubato_qr(a, next_factors()));
  SUCCEEDS(rubato_tau(factors, RUBATO_DOUBLE, tau.data(), n));
  expect_failure(rubato_qr_from_factors(a, RUBATO_FLOAT, tau.data(), n, nullptr, next_factors()),
                 "another scalar type");
  SUCCEEDS(rubato_qr_from_factors(a, RUBATO_DOUBLE, tau.data(), n, nullptr, &factors));
  const rubato_matrix x = read("gen:random:37x2");
  SUCCEEDS(rubato_apply_q(factors, RUBATO_LEFT, RUBATO_TRANSPOSE, x));
  expect_failure(rubato_solve_r(factors, RUBATO_LEFT, x), "an op");
  SUCCEEDS(rubato_solve_r(factors, RUBATO_NO_TRANSPOSE, x));
  EXPECT_LT(residual(RUBATO_NO_TRANSPOSE, read("gen:random:37"), x, read("gen:random:37x2")),
            1e-11);

  const rubato_matrix pivoted = read("gen:random:37");
  std::vector<int64_t> columns(n);
  SUCCEEDS(rubato_qrcp(pivoted, nullptr, next_factors()));
  SUCCEEDS(rubato_tau(factors, RUBATO_DOUBLE, tau.data(), n));
  SUCCEEDS(rubato_permutation(factors, columns.data(), n));
  expect_failure(rubato_save_factors(factors, path.c_str(), 0), "pivoted QR");
  expect_failure(rubato_qrcp_from_factors(pivoted, columns.data(), -1, RUBATO_DOUBLE, tau.data(), n,
                                          n, next_factors()),
                 "negative");
  SUCCEEDS(rubato_qrcp_from_factors(pivoted, columns.data(), n, RUBATO_DOUBLE, tau.data(), n, n,
                                    &factors));
  expect_factors_of("gen:random:37");
}

TEST_F(CFactors, GivesTheSignOfTheDeterminant) {
  // The determinant of gen:minij is 1, so that of i A is i^37 = i.
  const rubato_matrix a = read("gen:minij:37", RUBATO_COMPLEX_DOUBLE);
  const std::complex<double> i(0, 1);
  rubato_complex sign{};
  SUCCEEDS(rubato_scale(&i, a));
  SUCCEEDS(rubato_lu(a, next_factors()));
  expect_failure(rubato_det_sign(factors, on_last_rank(nullptr, &sign)), "null pointer");
  SUCCEEDS(rubato_det_sign(factors, &sign));
  EXPECT_LT(std::hypot(sign.re, sign.im - 1), 1e-12);
}

TEST_F(CFactors, SavesDescribesAndLoadsFactors) {
  for (const int method : {RUBATO_BY_CHOLESKY, RUBATO_BY_LU, RUBATO_BY_QR}) {
    const rubato_matrix a = read("gen:spd:37");
    const int of_transpose = method == RUBATO_BY_QR ? 1 : 0;
    SUCCEEDS(method == RUBATO_BY_CHOLESKY ? rubato_cholesky(a, RUBATO_LOWER, next_factors())
             : method == RUBATO_BY_LU     ? rubato_lu(a, next_factors())
                                          : rubato_qr(a, next_factors()));
    SUCCEEDS(rubato_save_factors(factors, path.c_str(), of_transpose));
    rubato_factors_info info{};
    SUCCEEDS(rubato_describe_factors(context, path.c_str(), &info));
    EXPECT_EQ(std::tuple(info.method, info.type, info.rows, info.cols, info.of_transpose),
              std::tuple(method, int{RUBATO_DOUBLE}, n, n, of_transpose));
    SUCCEEDS(rubato_load_factors(path.c_str(), read("gen:random:37"), next_factors()));
    expect_factors_of("gen:spd:37");
  }
  rubato_factors_info info{};
  expect_failure(rubato_save_factors(factors, on_last_rank(nullptr, path.c_str()), 0),
                 "null pointer");
  expect_failure(rubato_describe_factors(context, "missing.rubato", &info), "missing.rubato");
  expect_failure(rubato_load_factors(path.c_str(), read("gen:random:36"), next_factors()), "holds");
  EXPECT_EQ(factors.state, nullptr);
}

TEST_F(CFactors, RunsTheCheckedSolverInOneOrTwoSteps) {
  const rubato_matrix a = read("gen:random:37");
  const rubato_matrix b = read("gen:random:37x2");
  const rubato_matrix x = read("gen:random:37x2");
  std::vector<int> methods;
  rubato_solver_options solver{};
  solver.factor = options;
  solver.before_factoring = [](int method, void* user) {
    static_cast<std::vector<int>*>(user)->push_back(method);
  };
  solver.user = &methods;
  SUCCEEDS(rubato_factor_to_file(a, path.c_str(), &solver, next_solution()));
  EXPECT_EQ(solution_number("block"), 4);
  SUCCEEDS(rubato_solve_from_file(path.c_str(), b, x, 1, next_solution()));
  EXPECT_GT(solution_number("rcond"), 0);
  EXPECT_GE(solution_number("seconds.file"), 0);
  EXPECT_LT(residual(RUBATO_NO_TRANSPOSE, a, x, read("gen:random:37x2")), 1e-11);
  expect_failure(rubato_solve_from_file(path.c_str(), b, read("gen:random:36x2"), 1, nullptr),
                 "holds");
  expect_failure(rubato_factor_to_file(a, nullptr, nullptr, nullptr), "null pointer");

  solver.method = RUBATO_BY_QRCP;
  solver.rank.max_rank = 9;
  SUCCEEDS(rubato_solve_system_with(a, b, x, &solver, next_solution()));
  EXPECT_EQ(solution_number("rank"), 9);
  EXPECT_EQ(methods, (std::vector<int>{RUBATO_BY_LU, RUBATO_BY_QRCP}));
}

TEST_F(CFactors, RestoresAMatrixThatWasFactoredInPlace) {
  if (world_size() > 1) GTEST_SKIP() << "the cap leaves one rank room for A, but not for a copy";
  SUCCEEDS(rubato_options_set(&options.settings, "backend", "cpu"));
  SUCCEEDS(rubato_options_set(&options.settings, "block", "16"));
  SUCCEEDS(rubato_options_set(&options.settings, "host-memory", "34M"));
  rubato_context_destroy(&context);
  SUCCEEDS(rubato_context_create(MPI_COMM_WORLD, options.settings, &context));
  rubato_matrix a = read("gen:random:1536");
  const rubato_matrix b = read("gen:random:1536x1");
  const rubato_matrix x = read("gen:random:1536x1");
  rubato_solver_options solver{};
  solver.restore = [](void* user) -> int {
    return rubato_read_into("gen:random:1536", *static_cast<rubato_matrix*>(user));
  };
  solver.user = &a;
  SUCCEEDS(rubato_solve_system_with(a, b, x, &solver, nullptr));
  expect_failure(rubato_read_into("gen:random:37", a), "37 x 37");
  SUCCEEDS(rubato_read_into("gen:random:1536", a));
  EXPECT_LT(residual(RUBATO_NO_TRANSPOSE, a, x, read("gen:random:1536x1")), 1e-10);

  solver.restore = [](void* /*user*/) { return 4; };
  expect_failure(rubato_solve_system_with(a, b, x, &solver, nullptr), "restore returned 4",
                 RUBATO_OTHER_ERROR);
}

TEST_F(CFactors, StopsAtACheckpointAndResumes) {
  rubato_checkpoint& checkpoint = options.checkpoint;
  rubato_factors_info info{};
  expect_failure(rubato_checkpoint_create(context, folder.path().c_str(), -1, &checkpoint),
                 "-1 seconds");
  expect_failure(rubato_checkpoint_discard(checkpoint), "is empty");
  SUCCEEDS(rubato_checkpoint_create(context, folder.path().c_str(), 3600, &checkpoint));
  rubato_checkpoint_request_stop(checkpoint);
  EXPECT_EQ(rubato_lu_with(read("gen:random:37"), &options, &factors), RUBATO_STOPPED);
  EXPECT_EQ(factors.state, nullptr);
  SUCCEEDS(rubato_checkpoint_contents(checkpoint, &info));
  EXPECT_EQ(info.method, RUBATO_BY_LU);

  EXPECT_EQ(rubato_lu_with(read("gen:spd:37"), &options, &factors), RUBATO_INVALID_ARGUMENT);
  SUCCEEDS(rubato_lu_with(read("gen:random:37"), &options, &factors));
  EXPECT_GT(number("resumed_from_column"), 0);
  expect_factors_of("gen:random:37");
  expect_failure(rubato_checkpoint_stop_if_asked(checkpoint, on_last_rank({}, factors)),
                 "is empty");
  SUCCEEDS(rubato_checkpoint_stop_if_asked(checkpoint, factors));
  rubato_checkpoint_request_stop(checkpoint);
  expect_failure(rubato_checkpoint_stop_if_asked(checkpoint, factors), "column 37 of 37",
                 RUBATO_STOPPED);
  SUCCEEDS(rubato_checkpoint_discard(checkpoint));
  SUCCEEDS(rubato_checkpoint_contents(checkpoint, &info));
  EXPECT_EQ(info.method, 0);
}

TEST_F(CFactors, WritesAndDescribesAVector) {
  const std::string name = folder.path("x.npy");
  rubato_file_info info{};
  SUCCEEDS(rubato_write_vector(read("gen:random:37x1", RUBATO_COMPLEX_FLOAT), name.c_str()));
  SUCCEEDS(rubato_describe_file(context, name.c_str(), &info));
  EXPECT_EQ(std::tuple(info.type, info.rows, info.cols, info.is_vector),
            std::tuple(int{RUBATO_COMPLEX_FLOAT}, n, 1, 1));
  expect_failure(rubato_describe_file(context, name.c_str(), on_last_rank(nullptr, &info)),
                 "null pointer");
  EXPECT_EQ(rubato_write_vector(read("gen:random:37"), name.c_str()), RUBATO_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace rubato::test
