// Tests of `solve` on the problems that a plain factorization gets wrong.
#include "fixtures/case.hpp"
#include "fixtures/hard_problems.hpp"
#include "fixtures/lapack.hpp"
#include "fixtures/references.hpp"
#include "support/shared_folder.hpp"

namespace rubato::test {
namespace {

struct Solution {
  Dense x;
  SolveReport report;
};

template <Scalar T = double>
Solution solved(const Context& context, const Dense& a, const Dense& b,
                const SolveOptions& options = {}) {
  const Matrix<T> x(context, a.cols, b.cols);
  const SolveReport report = solve(distribute<T>(context, a, scale().block),
                                   distribute<T>(context, b, scale().block), x, options);
  return {gather(x), report};
}

Dense column(Index n, const std::function<Complex(Index)>& entry) {
  return tabulate(n, 1, [&](Index i, Index /*j*/) { return entry(i); });
}

class HardProblems : public Solvers {
 protected:
  /// Returns the forward error for a right-hand side that is A times a random x.
  static double error_for(const Context& context, const Dense& a,
                          const SolveOptions& options = {}) {
    const Dense x = Random(1).matrix<double>(a.cols, 1);
    const auto [found, report] = solved(context, a, a * x, options);
    EXPECT_EQ(report.warnings, std::vector<std::string>{});
    return forward_error(found, x);
  }

  static std::string failure_of(const Context& context, const Dense& a, const Dense& b,
                                const SolveOptions& options = {}) {
    const Matrix<double> x(context, a.cols, b.cols);
    x.fill([](Index, Index) { return 7; });
    std::string message = error_of<NoSolution>([&] {
      solve(distribute<double>(context, a, 5), distribute<double>(context, b, 5), x, options);
    });
    EXPECT_EQ(gather(x).entries, std::vector<Complex>(a.cols * b.cols, 7));
    return message;
  }

  static Dense shooting_with_heavy_rows() {
    std::vector<double> rows(262, 1);
    rows[0] = rows[1] = 1e12;
    return scaled(shooting_matrix(262), rows);
  }

  static Dense with_repeated_column(const Dense& a) {
    return tabulate(a.rows, a.cols + 1, [&](Index i, Index j) { return a(i, j % a.cols); });
  }
};

TEST_F(HardProblems, ManyRightHandSidesStayOnTheirRanks) {
  Random random(1);
  const Dense a = random.positive_definite<Complex>(6);
  const Dense x = random.matrix<Complex>(6, 600);
  for (const Context& typical : typical_contexts()) {
    Options options = runtime_of(typical).options();
    if (typical.backend() != Backend::cpu) continue;
    options.grid = {1, runtime_of(typical).comm().size()};
    const Context context(MPI_COMM_WORLD, options);
    for (const Method method : {Method::cholesky, Method::lu}) {
      const Matrix<Complex> found(context, {6, 600, 8, 8});
      const Matrix<Complex> b = distribute<Complex>(context, a * x, 8);
      const Index before = runtime_of(context).bytes_sent();
      solve(distribute<Complex>(context, a, 8), b, found, {.method = method});
      // Without copies of A, the columns of B would be sent many times.
      EXPECT_LT(runtime_of(context).bytes_sent() - before, 3 * 6 * 600 * Index{sizeof(Complex)});
      EXPECT_LT(forward_error(gather(found), x), 1e-12);
    }
  }
}

TEST_F(HardProblems, SmallMatricesSolveForManyRightHandSides) {
  repeat([](const Context& context, Random& random) {
    const Method method = random.one_of({Method::cholesky, Method::lu, Method::qr, Method::qrcp});
    const Index n = random.between(1, 6);
    const Dense a = method == Method::cholesky || method == Method::lu
                        ? random.positive_definite<Complex>(n)
                        : random.matrix<Complex>(2 * n, n);
    const Dense x = random.matrix<Complex>(n, 100);
    EXPECT_LT(forward_error(solved<Complex>(context, a, a * x, {.method = method}).x, x), 1e-11);
  });
}

TEST_F(HardProblems, ScaledRowsDoNotMisleadThePivots) {
  for (const Context& context : typical_contexts())
    EXPECT_LT(error_for(context, from_rows({{2, 2e14}, {1, 1}})), 1e-15);
}

TEST_F(HardProblems, GrowthInLuIsRepaired) {
  for (const Context& context : typical_contexts()) {
    EXPECT_LT(error_for(context, doubling_matrix(60)), 1e-14);
    EXPECT_LT(error_for(context, shooting_matrix(402)), 1e-14);
    EXPECT_LT(error_for(context, shooting_with_heavy_rows()), 1e-14);
  }
}

TEST_F(HardProblems, ANamedMethodIsNeverReplaced) {
  const Dense a = doubling_matrix(200);
  const Dense b = Random(1).matrix<double>(200, 1);
  for (const Context& context : typical_contexts()) {
    EXPECT_TRUE(mentions(failure_of(context, a, b, {.method = Method::lu}), "try method qr"));
    const SolveReport report = solved(context, a, b).report;
    EXPECT_EQ(report.method, Method::qr);
    ASSERT_EQ(report.abandoned.size(), 1);
    EXPECT_TRUE(mentions(report.abandoned[0].cause, "lu is unstable"));
  }
}

TEST_F(HardProblems, SavedFactorsAreTestedFirst) {
  const SharedFolder folder;
  const std::string path = folder.path("a.rubato");
  for (const Context& context : typical_contexts()) {
    for (const Dense& a : {doubling_matrix(60), shooting_with_heavy_rows()}) {
      EXPECT_EQ(factor_to_file(distribute<double>(context, a, 7), path).method, Method::qr);
      const Dense x = Random(1).matrix<double>(a.cols, 2);
      const Matrix<double> found(context, a.cols, 2);
      solve_from_file(path, distribute<double>(context, a * x, 5), found);
      EXPECT_LT(forward_error(gather(found), x), 1e-14);
    }
  }
}

TEST_F(HardProblems, SavedFactorsThatHaveGrownAreRefused) {
  const SharedFolder folder;
  const Context context = typical_contexts().back();
  save_factors(folder.path("a.rubato"), lu(distribute<double>(context, doubling_matrix(60), 7)));
  const auto message = error_of<NoSolution>([&] {
    solve_from_file(folder.path("a.rubato"), distribute<double>(context, identity(60, 1), 5),
                    Matrix<double>(context, 60, 1));
  });
  EXPECT_TRUE(mentions(message, "lu is unstable"));
}

TEST_F(HardProblems, EquilibratedFactorsLoadAsThoseOfTheMatrixItself) {
  const SharedFolder folder;
  const std::string path = folder.path("a.rubato");
  Random random(1);
  std::vector<double> sizes(30);
  for (double& size : sizes) size = std::exp2(random.between(-10, 10));
  const Dense general =
      scaled(random.matrix<double>(30, 30), sizes, {sizes.rbegin(), sizes.rend()});
  const Dense definite = scaled(random.positive_definite<double>(30), sizes, sizes);
  const Dense tall = scaled(random.matrix<double>(50, 30), {}, sizes);
  for (const Context& context : typical_contexts()) {
    const auto saved = [&](const Dense& a) {
      EXPECT_NE(factor_to_file(distribute<double>(context, a, 7), path).scaling, Scaled::none);
      EXPECT_TRUE(describe_factors(MPI_COMM_WORLD, path).is_scaled);
      return Matrix<double>(context, Layout{a.rows, a.cols, 4, 9});
    };
    const auto by_lu = load_factors<LU>(path, saved(general));
    EXPECT_LT(ratio<double>(product_of_lu(gather(by_lu.factors()), by_lu.pivots()) - general,
                            one_norm(general)),
              stable);
    EXPECT_NEAR(by_lu.rcond() / lu(distribute<double>(context, general, 7)).rcond(), 1, 0.1);
    const Dense l =
        triangle(gather(load_factors<Cholesky>(path, saved(definite)).factors()), Uplo::lower);
    EXPECT_LT(ratio<double>(l * with(Op::adjoint, l) - definite, one_norm(definite)), stable);
    const auto by_qr = load_factors<QR>(path, saved(tall));
    const auto product =
        distribute<double>(context, triangle(gather(by_qr.factors()), Uplo::upper), 7);
    by_qr.apply_q(product);
    EXPECT_LT(ratio<double>(gather(product) - tall, one_norm(tall)), stable);
  }
}

TEST_F(HardProblems, ACheckpointIsTakenUpWhetherOrNotItWasScaled) {
  const SharedFolder folder;
  std::vector<double> rows(60, 1);
  rows[7] = 1e12;
  const Dense a = scaled(Random(1).matrix<double>(60, 60), rows);
  const Dense x = Random(2).matrix<double>(60, 1);
  for (const Context& context : typical_contexts()) {
    const Checkpoint checkpoint(context, folder.path());
    const FactorOptions options{.block = 4, .checkpoint = &checkpoint};
    for (const bool by_solve : {false, true}) {
      checkpoint.request_stop();
      error_of<Stopped>([&] {
        by_solve ? void(solved(context, a, a * x, {.factor = options}))
                 : void(lu(distribute<double>(context, a, 4), options));
      });
      EXPECT_EQ(checkpoint.contents().value().is_scaled, by_solve);
      const auto [found, report] = solved(context, a, a * x, {.factor = options});
      EXPECT_GT(report.resumed_from_column, 0);
      EXPECT_LT(forward_error(found, x), 1e-12);
      checkpoint.discard();
    }
  }
}

TEST_F(HardProblems, HeavyRowsMayComeLast) {
  for (const double weight : {1e12, 1e20, 1e100}) {
    SCOPED_TRACE(weight);
    std::vector<double> rows(40, 1);
    std::fill(rows.end() - 3, rows.end(), weight);
    const Dense a = scaled(Random(2).matrix<double>(40, 10), rows);
    // A constraint on two unknowns needs pivoted columns, too.
    Dense constrained = a;
    for (Index j = 0; j < 8; ++j) constrained(37, j) = constrained(38, j) = 0;
    for (const Context& context : typical_contexts()) {
      EXPECT_LT(error_for(context, a), 1e-13);
      EXPECT_LT(error_for(context, a, {.method = Method::qrcp}), 1e-13);
      EXPECT_LT(error_for(context, constrained), 1e-13);
    }
  }
}

TEST_F(HardProblems, PenaltyTermsRaiseNoAlarm) {
  Dense a = second_difference(50);
  a(0, 0) = a(49, 49) = 1e30;
  for (const Context& context : typical_contexts()) {
    for (const std::optional<Method> method :
         {std::optional<Method>(), {Method::lu}, {Method::qrcp}})
      EXPECT_LT(error_for(context, a, {.method = method}), 1e-12);
    EXPECT_EQ(solved(context, a, identity(50, 1), {.method = Method::qrcp}).report.rank, 50);
    EXPECT_EQ(qrcp(distribute<double>(context, a, 7)).rank(), 50);
  }
}

TEST_F(HardProblems, AnInterceptSurvivesBesideLargeAbscissas) {
  const Dense a =
      tabulate(100, 2, [](Index k, Index j) { return j == 0 ? 1 : 1.66e9 + double(k); });
  const Dense b = column(100, [](Index k) { return double(k); });
  for (const Context& context : typical_contexts()) {
    const Matrix<double> by_qrcp(context, 2, 1);
    qrcp(distribute<double>(context, a, 7)).solve(distribute<double>(context, b, 7), by_qrcp);
    const auto [by_auto, report] = solved(context, a, b);
    EXPECT_EQ(report.warnings, std::vector<std::string>{});
    for (const Dense& x :
         {by_auto, solved(context, a, b, {.method = Method::qrcp}).x, gather(by_qrcp)}) {
      EXPECT_NEAR(x(0, 0).real(), -1.66e9, 200);
      EXPECT_NEAR(x(1, 0).real(), 1, 1e-7);
    }
  }
}

TEST_F(HardProblems, EquationsWithoutASolutionFail) {
  const Dense a = tabulate(50, 50, [](Index i, Index j) { return i == j ? 49 : -1; });
  const Dense b = column(50, [](Index i) { return double(i); });
  const Dense small = from_rows({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}});
  const Dense wide = with(Op::transpose, with_repeated_column(Random(1).matrix<double>(20, 6)));
  for (const Context& context : typical_contexts()) {
    EXPECT_TRUE(mentions(failure_of(context, a, b), "no solution"));
    for (const std::optional<Method> method :
         {std::optional<Method>(), {Method::lu}, {Method::qr}}) {
      EXPECT_TRUE(mentions(failure_of(context, a, b, {.method = method}), "qrcp"));
      EXPECT_TRUE(mentions(failure_of(context, small, identity(3, 1), {.method = method}), "qrcp"));
    }
    EXPECT_TRUE(mentions(failure_of(context, wide, identity(7, 1)), "qrcp"));
    const auto [x, report] = solved(context, a, b, {.method = Method::qrcp});
    EXPECT_LT(forward_error(x, column(50, [](Index i) { return (double(i) - 24.5) / 50; })), 1e-13);
  }
}

TEST_F(HardProblems, ASolutionOfANearlySingularSystemComesWithAWarning) {
  const Dense hilbert = tabulate(14, 14, [](Index i, Index j) { return 1 / double(i + j + 1); });
  const Dense singular = from_rows({{1, 2}, {2, 4}});
  for (const Context& context : typical_contexts()) {
    for (const Dense& a : {hilbert, singular}) {
      const Dense b = a * column(a.cols, [](Index) { return 1; });
      const auto [x, report] = solved(context, a, b);
      EXPECT_LT(one_norm(a * x - b), 1e-10);
      EXPECT_FALSE(report.warnings.empty());
    }
  }
}

TEST_F(HardProblems, DependentColumnsGiveTheSolutionOfLeastNorm) {
  const Dense independent = Random(1).matrix<double>(60, 9);
  const Dense a = with_repeated_column(independent);
  const Dense b = Random(2).matrix<double>(60, 2);
  const Dense y = true_solution(independent, b);
  const Dense truth =
      tabulate(10, 2, [&](Index i, Index j) { return y(i % 9, j) / (i % 9 == 0 ? 2. : 1.); });
  for (const Context& context : typical_contexts()) {
    const auto [x, report] = solved(context, a, b);
    EXPECT_LT(forward_error(x, truth), 1e-13);
    EXPECT_EQ(report.rank, 9);
    EXPECT_TRUE(mentions(failure_of(context, a, b, {.method = Method::qr}), "try method qrcp"));
  }
}

TEST_F(HardProblems, ARepeatedLargeColumnLeavesTheSmallOnesAlone) {
  const Dense a =
      tabulate(100, 3, [](Index k, Index j) { return j == 0 ? 1 : 1.66e9 + double(k); });
  for (const Context& context : typical_contexts()) {
    const Dense x = solved(context, a, column(100, [](Index k) { return double(k); })).x;
    EXPECT_NEAR(x(0, 0).real(), -1.66e9, 200);
    for (const Index i : {1, 2}) EXPECT_NEAR(x(i, 0).real(), 0.5, 1e-6);
  }
}

TEST_F(HardProblems, TheEndsOfTheRangeAreNoObstacle) {
  constexpr double tiny = 1e-310;
  constexpr double most = std::numeric_limits<double>::max();
  const Dense good = Random(1).matrix<double>(4, 3);
  const Dense fit = Random(2).matrix<double>(4, 1);
  for (const Context& context : typical_contexts()) {
    EXPECT_EQ(solved(context, from_rows({{0, tiny}, {tiny, 0}}), from_rows({{tiny}, {2 * tiny}}))
                  .x.entries,
              (std::vector<Complex>{2, 1}));
    EXPECT_LT(
        forward_error(solved(context, 0x1p1023 * good, 0x1p1023 * fit).x, true_solution(good, fit)),
        1e-14);
    const Dense quotient =
        solved<Complex>(context, from_rows({{{1e308, 1e308}}}), from_rows({{{1e300, 1e300}}})).x;
    EXPECT_LT(forward_error(quotient, from_rows({{1e-8}})), 1e-15);
    EXPECT_NEAR(solved(context, from_rows({{most}}), from_rows({{most}})).report.rcond.value(), 1,
                1e-15);
    EXPECT_TRUE(
        mentions(failure_of(context, from_rows({{1e-200}}), from_rows({{1e200}})), "overflows"));
    EXPECT_FALSE(
        solved(context, from_rows({{1e200}}), from_rows({{1e-200}})).report.warnings.empty());
  }
}

TEST_F(HardProblems, BadArgumentsAreRefusedOnEveryRank) {
  const Context context = typical_contexts().back();
  const auto invalid_argument_of = [&](const Dense& a, const Dense& b,
                                       const SolveOptions& options = {}) {
    return error_of<InvalidArgument>([&] { solved(context, a, b, options); });
  };
  Dense a = identity(20, 20);
  EXPECT_TRUE(mentions(invalid_argument_of(a, identity(19, 1)), "B is 19 x 1"));
  EXPECT_TRUE(mentions(invalid_argument_of(a, NAN * identity(20, 1)), "B holds NaN"));
  EXPECT_TRUE(mentions(invalid_argument_of(identity(20, 3), a, {.method = Method::lu}), "square"));
  a(17, 2) = 0.25;
  EXPECT_TRUE(mentions(invalid_argument_of(a, a, {.method = Method::cholesky}),
                       "entry (18, 3) is not equal to entry (3, 18), by 2.5e-01"));
  a(17, 2) = a(2, 17) = NAN;
  EXPECT_TRUE(
      mentions(invalid_argument_of(a, identity(20, 1)), "A holds NaN or infinity in row 3"));
}

/// A random problem of one of the hard kinds. Every entry is exactly representable in T.
template <Scalar T>
struct RandomProblem {
  explicit RandomProblem(Random& random) {
    const Index n = random.between(2, 40);
    const auto sizes = [&](Index count, bool is_wanted) {
      const Index max_exponent = is_wanted ? (sizeof(Real<T>) == 4 ? 12 : 40) : 0;
      std::vector<double> result(count);
      for (double& size : result) size = std::pow(2.1, random.between(-max_exponent, max_exponent));
      return result;
    };
    std::vector<double> rows = sizes(n, random.chance(2));
    std::vector<double> cols = sizes(n, random.chance(2));
    kind = random.one_of({"general", "definite", "growth", "weights", "wide", "dependent"});
    if (kind == "definite") {
      a = random.positive_definite<T>(n);
      cols = rows;
    } else if (kind == "growth") {
      const Index order = 2 * random.between(10, 60);
      a = random.chance(2) ? doubling_matrix(order) : shooting_matrix(order);
      rows = sizes(order, random.chance(2));
      cols = sizes(order, false);
    } else if (kind == "general") {
      a = random.matrix<T>(n, n);
    } else {
      const Index m = n + random.between(3, 40);
      a = random.matrix<T>(m, n);
      rows = sizes(m, kind != "dependent" && !random.chance(3));
    }
    a = rounded<T>(scaled(a, rows, cols));
    if (kind == "wide") {
      a = with(Op::adjoint, a);
      std::swap(rows, cols);
    }

    // Either x is scaled to match the columns, or b is scaled to match the rows. In the second case
    // b need not lie in the range of A.
    const Index count = random.one_of<Index>({1, 1, 3, 20});
    for (double& size : cols) size = 1 / size;
    b = rounded<T>(random.chance(2) ? a * scaled(random.matrix<T>(a.cols, count), cols)
                                    : scaled(random.matrix<T>(a.rows, count), rows));
    truth = true_solution(a, b);
    if (kind == "dependent")
      repeat_a_column(random.between(0, n - 1), std::exp2(random.between(-2, 2)));
  }

  /// Appends the column t a_j. The least-norm solution splits x_j between the two in the ratio
  /// 1 to t.
  void repeat_a_column(Index repeated, double t) {
    const Index n = a.cols;
    a = tabulate(a.rows, n + 1,
                 [&](Index i, Index j) { return j < n ? a(i, j) : t * a(i, repeated); });
    truth = tabulate(n + 1, b.cols, [&](Index i, Index j) {
      if (i < n && i != repeated) return truth(i, j);
      return truth(repeated, j) * (i == n ? t : 1) / (1 + t * t);
    });
  }

  std::string kind;
  Dense a, b, truth;
};

template <class T>
using DrawnProblems = Solvers;
TYPED_TEST_SUITE(DrawnProblems, Scalars, );

TYPED_TEST(DrawnProblems, AreSolvedAsWellAsByLapacksExpertDrivers) {
  using T = TypeParam;
  const char* asked = std::getenv("RUBATO_TEST_ROUNDS");
  this->repeat(
      [](const Context& context, Random& random) {
        const RandomProblem<T> problem(random);
        const auto& [kind, a, b, truth] = problem;
        SCOPED_TRACE(concat(kind, ", ", a.rows, " x ", a.cols, ", ", b.cols, " columns"));
        const Placed<T> placed_a(context, random, a);
        const Placed<T> placed_b(context, random, b);
        const Placed<T> x(context, random, Dense{a.cols, b.cols});
        FactorOptions options = random_options(context, random);
        if (a.rows == a.cols && sizeof(Real<T>) == 8 && random.chance(3))
          options.precision = Precision::mixed;
        SolveReport report;
        ASSERT_NO_THROW(report = solve(*placed_a, *placed_b, *x, {.factor = options}));

        const double error = forward_error(gather(*x), truth);
        const double of_lapack = least_error_of_lapack<T>(a, b, truth, kind != "dependent");
        EXPECT_LE(error, 100 * std::max(of_lapack, epsilon<T>));
        EXPECT_LE(error, 10 * report.error_estimate.value());
        EXPECT_LT(report.backward_error.value(), 30 * std::sqrt(a.rows + a.cols) * epsilon<T>);
        EXPECT_EQ(report.rank.value_or(std::min(a.rows, a.cols)),
                  std::min(a.rows, a.cols) - (kind == "dependent" ? 1 : 0));
        EXPECT_EQ(gather(*placed_a).entries, a.entries);
        EXPECT_EQ(gather(*placed_b).entries, b.entries);
      },
      asked != nullptr ? std::atoi(asked) : 2 * scale().rounds);
}

TYPED_TEST(DrawnProblems, AreSolvedInPlaceAndOutOfCore) {
  using T = TypeParam;
  this->repeat(
      [](const Context& context, Random& random) {
        const RandomProblem<T> problem(random);
        SCOPED_TRACE(concat(problem.kind, ", ", problem.a.rows, " x ", problem.a.cols));
        const Dense& a = problem.a;
        const auto placed_a = distribute<T>(context, a, 8, random_far_memory(context, random));
        const auto b = distribute<T>(context, problem.b, 8);
        const Matrix<T> x(context, a.cols, b.cols());
        SolveOptions options;
        if (random.chance(2))
          options.restore = [&] {
            placed_a.fill([&](Index i, Index j) { return narrowed<T>(a(i, j)); });
          };

        // The cap rises from nothing until the problem fits.
        std::optional<SolveReport> report;
        const Index held =
            runtime_of(context).tracker().of(runtime_of(context).backend_memory()).now;
        for (Index headroom = 4096; !report; headroom += headroom / 4) {
          const Cap cap(context, held + headroom);
          try {
            report = solve(placed_a, b, x, options);
          } catch (const OutOfMemory&) {
            if (options.restore) options.restore();
          } catch (const NoSolution& error) {
            ASSERT_TRUE(mentions(error.what(), "not enough"));
            if (options.restore) options.restore();
          }
        }
        const double error = forward_error(gather(x), problem.truth);
        EXPECT_LE(error, 10 * report->error_estimate.value());
        if (!report->warnings.empty()) return;
        EXPECT_LE(error, 1e3 * std::max(least_error_of_lapack<T>(a, problem.b, problem.truth, true),
                                        epsilon<T>));
      },
      scale().rounds / 2);
}

TYPED_TEST(DrawnProblems, MayBeEmpty) {
  using T = TypeParam;
  for (const Context& context : typical_contexts()) {
    for (const auto& [m, n, count] :
         {std::array<Index, 3>{0, 0, 1}, {3, 0, 1}, {0, 3, 1}, {3, 3, 0}}) {
      const auto [x, report] = solved<T>(context, identity(m, n), identity(m, count));
      EXPECT_EQ(x.entries, std::vector<Complex>(n * count));
      EXPECT_EQ(report.warnings, std::vector<std::string>{});
      EXPECT_LT(report.backward_error.value(), epsilon<T>);
    }
  }
}

}  // namespace
}  // namespace rubato::test
