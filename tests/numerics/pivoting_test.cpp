// Tests of LU with tournament pivoting and without pivoting.
#include "fixtures/lapack.hpp"
#include "fixtures/solver_fixture.hpp"

namespace rubato::test {
namespace {

template <class T>
using Pivots = Solvers;
TYPED_TEST_SUITE(Pivots, Scalars, );

template <Scalar T>
LU<T> expect_factors(const Context& context, Random& random, const Dense& a, Pivoting pivoting) {
  FactorOptions options = random_options(context, random);
  options.pivoting = pivoting;
  const Placed<T> placed(context, random, a, options.block);
  LU<T> factored = lu(*placed, options);
  EXPECT_EQ(factored.plan().pivoting == Pivoting::none, pivoting == Pivoting::none);

  EXPECT_LT(ratio<T>(product_of_lu(gather(*placed), factored.pivots()) - a, one_norm(a)), stable);
  return factored;
}

TYPED_TEST(Pivots, SmallTournamentsKeepTheMultipliersSmall) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const auto [m, n] = std::array{random_size(random), random_size(random)};
    const LU<T> factored =
        expect_factors<T>(context, random, random.matrix<T>(m, n), Pivoting::tournament);
    EXPECT_EQ(factored.info(), 0);
    for (const Complex entry :
         triangle(gather(factored.factors()), Uplo::lower, Diag::unit).entries) {
      ASSERT_LT(std::abs(entry), 5);
    }
  });
}

TYPED_TEST(Pivots, SmallTournamentsFindTheOnlyRowsThatWillDo) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const Index n = random_size(random);
    const Index shift = random.between(0, n);
    const Dense a =
        tabulate(n, n, [&](Index i, Index j) { return (i + j) % n == shift % n ? 1 : 0; });
    EXPECT_EQ(expect_factors<T>(context, random, a, Pivoting::tournament).pivots(),
              lapack_lu<T>(a).pivots);
  });
}

// A panel with a zero column falls back on partial pivoting.
TYPED_TEST(Pivots, SmallTournamentsSurviveAZeroColumn) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const Index n = random.between(1, 60);
    const Index zero = random.between(0, n - 1);
    Dense a = random.matrix<T>(n + random.between(0, scale().size), n);
    for (Index i = 0; i < a.rows; ++i) a(i, zero) = 0;
    EXPECT_EQ(expect_factors<T>(context, random, a, Pivoting::tournament).info(), zero + 1);
  });
}

TYPED_TEST(Pivots, SmallLuWithoutPivotingSwapsNothing) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const auto [m, n] = std::array{random_size(random), random_size(random)};
    const Dense a = rounded<T>(random.matrix<T>(m, n) + (1 + std::sqrt(m + n)) * identity(m, n));
    const LU<T> factored = expect_factors<T>(context, random, a, Pivoting::none);
    EXPECT_EQ(factored.info(), 0);
    for (Index i = 0; i < std::min(m, n); ++i) EXPECT_EQ(factored.pivots()[i], i + 1);
  });
}

using PivotFaults = Solvers;

TEST_F(PivotFaults, AZeroPivotWithoutPivotingIsReported) {
  for (const Context& context : typical_contexts()) {
    Dense a = identity(40, 40);
    a(20, 20) = a(30, 30) = 0;
    a(20, 30) = a(30, 20) = 1;
    const auto factored =
        lu(distribute<double>(context, a, 8), {.block = 8, .pivoting = Pivoting::none});
    EXPECT_EQ(factored.info(), 21);
    const Matrix<double> b(context, 40, 1);
    EXPECT_TRUE(mentions(error_of<NumericalError>([&] { factored.solve(b); }), "needs pivoting"));
    EXPECT_THROW(factored.log_abs_det(), NumericalError);
  }
}

TEST_F(PivotFaults, AHostFindsAnExactZeroThatFusedArithmeticWouldMiss) {
  // 2 - fl(1 / 3) 6 is 0 only if the product is rounded.
  const Dense a{2, 2, {1, 3, 2, 6}};
  for (const Context& context : typical_contexts()) {
    if (context.backend() != Backend::cpu) continue;
    EXPECT_EQ(lu(distribute<double>(context, a, 2), {.block = 2}).info(), 2);
  }
}

TEST_F(PivotFaults, ANanReachesTheFactors) {
  for (const Context& context : typical_contexts()) {
    for (const Pivoting pivoting : {Pivoting::tournament, Pivoting::none}) {
      Dense a = Random(1).positive_definite<double>(50);
      a(43, 11) = std::nan("");
      const auto factored =
          lu(distribute<double>(context, a, 8), {.block = 8, .pivoting = pivoting});
      EXPECT_TRUE(std::isnan(factored.log_abs_det()));
    }
  }
}

}  // namespace
}  // namespace rubato::test
