// Tests of the Hermitian eigensolver.
#include <numbers>

#include "api/arguments.hpp"
#include "fixtures/case.hpp"
#include "local/ops/diamonds.hpp"

namespace rubato::test {
namespace {

template <Scalar T>
Dense random_hermitian(Random& random, Index n) {
  const Dense a = random.matrix<T>(n, n);
  return rounded<T>(a + with(Op::adjoint, a));
}

/// Checks the test ratios of the residual A Z - B Z diag(values) and of Z^H B Z - I.
template <Scalar T>
void expect_eigenpairs(const Dense& a, const Dense& b, const std::vector<double>& values,
                       const Dense& z) {
  ASSERT_EQ(std::ssize(values), z.cols);
  EXPECT_TRUE(std::ranges::is_sorted(values));
  const Dense b_z = b * z;
  const Dense scaled =
      tabulate(z.rows, z.cols, [&](Index i, Index j) { return b_z(i, j) * values[j]; });
  EXPECT_LT(ratio<T>(a * z - scaled, one_norm(a)), stable);
  EXPECT_LT(ratio<T>(with(Op::adjoint, z) * b_z - identity(z.cols, z.cols), 1, z.rows), stable);
}

template <Scalar T>
std::vector<double> expect_solved(const Context& context, const Dense& a) {
  const Matrix<T> z = distribute<T>(context, a, scale().block);
  std::vector<double> values = eig(z, z).values;
  expect_eigenpairs<T>(a, identity(a.rows, a.rows), values, gather(z));
  for (const double sum :
       runtime_of(context).comm().gather(std::accumulate(values.begin(), values.end(), 0.0)))
    EXPECT_EQ(sum, std::accumulate(values.begin(), values.end(), 0.0));
  return values;
}

template <class T>
using Eigen = Solvers;
TYPED_TEST_SUITE(Eigen, Scalars, );

TYPED_TEST(Eigen, SmallProblemsAreSolvedInAnyLayout) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const Index n = random_size(random);
    const Dense a = random_hermitian<T>(random, n);
    EigenOptions options{.uplo =
                             random.one_of<std::optional<Uplo>>({{}, Uplo::lower, Uplo::upper})};
    if (!random.chance(4)) options.band = random.between(1, scale().block);
    const double sentinel = random_sentinel(random);
    const Dense given = tabulate(n, n, [&](Index i, Index j) {
      return options.uplo && i != j && (i > j) != (options.uplo == Uplo::lower) ? sentinel
                                                                                : a(i, j);
    });
    const Placed<T> placed(context, random, given);
    const std::vector<double> all = eigenvalues(*placed, options).values;
    if (random.chance(2)) {
      options.first = random.between(0, n);
      options.count = random.between(0, n - options.first);
    }
    const Placed<T> z(context, random, {n, options.count.value_or(n)});
    const std::vector<double> values = eig(*placed, *z, options).values;
    expect_eigenpairs<T>(a, identity(n, n), values, gather(*z));
    EXPECT_TRUE(std::equal(values.begin(), values.end(), all.begin() + options.first));
    EXPECT_EQ(one_norm(triangle(gather(*placed) - given, options.uplo.value_or(Uplo::lower))), 0);
  });
}

TYPED_TEST(Eigen, SmallGeneralizedProblemsShareAFactor) {
  using T = TypeParam;
  this->repeat(
      [](const Context& context, Random& random) {
        const Index n = random_size(random);
        const Dense b = rounded<T>((1 / std::sqrt(4.0 * n + 1)) * random.positive_definite<T>(n));
        const Placed<T> placed(context, random, b);
        const auto factor = cholesky(*placed, random.one_of({Uplo::lower, Uplo::upper}));
        const Dense a = random_hermitian<T>(random, n);
        const Placed<T> given(context, random, a);
        const Placed<T> z(context, random, {n, n});
        const std::vector<double> values = eig(*given, factor, *z).values;
        expect_eigenpairs<T>(a, b, values, gather(*z));
        EXPECT_EQ(eigenvalues(*given, factor).values, values);
      },
      scale().rounds / 2);
}

TYPED_TEST(Eigen, SmallProblemsGiveTheValuesInAnInterval) {
  using T = TypeParam;
  this->repeat(
      [](const Context& context, Random& random) {
        const Index n = random.between(2, scale().size);
        const Dense a = random_hermitian<T>(random, n);
        const Placed<T> placed(context, random, a);
        const std::vector<double> all = eigenvalues(*placed).values;
        const Index below = random.between(0, n - 2);
        const Index last = random.between(below + 1, n - 1);
        const EigenOptions options{.between = std::pair(all[below], all[last])};
        const Index count = last - below;
        const Dense before = random.matrix<T>(n, count + random.between(0, 2));
        const Placed<T> z(context, random, before);
        const Spectrum found = eig(*placed, *z, options);
        EXPECT_EQ(found.first, below + 1);
        EXPECT_EQ(found.values, std::vector(all.begin() + below + 1, all.begin() + last + 1));
        const Dense after = gather(*z);
        expect_eigenpairs<T>(a, identity(n, n), found.values,
                             tabulate(n, count, [&](Index i, Index j) { return after(i, j); }));
        for (Index j = count; j < after.cols; ++j) EXPECT_EQ(after(0, j), before(0, j));
        const Placed<T> narrow(context, random, {n, count - 1});
        EXPECT_TRUE(mentions(error_of<InvalidArgument>([&] { eig(*placed, *narrow, options); }),
                             concat("the interval holds ", count, " values")));
      },
      scale().rounds / 4);
}

using DiamondShapes = Solvers;

TEST_F(DiamondShapes, GiveEachReflectorAColumnOfItsOwnWithinItsDiamond) {
  for (Index order = 0; order < 30; ++order) {
    for (const Index band : {1, 4, 6, 40}) {
      const local::Diamonds diamonds{order, band};
      std::set<Index> columns;
      for (Index sweep = 0; sweep < diamonds.sweeps(); ++sweep) {
        const Index group = sweep / band;
        EXPECT_EQ(diamonds.diamonds_in(group), diamonds.positions(group * band));
        EXPECT_EQ(diamonds.rows_of(sweep, diamonds.positions(sweep) - 1).end, order);
        for (Index position = 0; position < diamonds.positions(sweep); ++position) {
          const Index column = diamonds.column_of(sweep, position, 0);
          EXPECT_TRUE(columns.insert(column).second);
          EXPECT_LT(column, diamonds.diamonds_in({0, group + 1}) * band);
          EXPECT_EQ(diamonds.rows_of(sweep, position).begin,
                    (group + position) * band + 1 + column % band);
        }
      }
    }
  }
}

using Eigenvalues = Solvers;

TEST_F(Eigenvalues, ThatAreClusteredHaveOrthonormalVectors) {
  constexpr Index n = 200;
  const Context context = typical_contexts().front();
  const auto values = expect_solved<double>(
      context, tabulate(n, n, [](Index i, Index j) { return i == j ? 2 : 1; }));
  const double rounding = n * epsilon<double> * 201;
  EXPECT_NEAR(values[0], 1, rounding);
  EXPECT_NEAR(values[n - 2], 1, rounding);
  EXPECT_NEAR(values[n - 1], 201, rounding);
  EXPECT_EQ(expect_solved<double>(context, {50, 50}), std::vector<double>(50));
}

TEST_F(Eigenvalues, OfMinIjAreTheKnownOnesAtAnyScale) {
  const Index n = scale().size;
  for (const Context& context : typical_contexts()) {
    for (const double factor : {1.0, 1e-300, 1e295}) {
      const auto values = expect_solved<double>(context, factor * tabulate(n, n, min_ij));
      for (Index k = 1; k <= n; ++k) {
        const double sine = std::sin(static_cast<double>(2 * k - 1) * std::numbers::pi /
                                     static_cast<double>(4 * n + 2));
        EXPECT_NEAR(values[n - k] / factor, 1 / (4 * sine * sine),
                    50 * epsilon<double> * values.back() / factor);
      }
    }
  }
}

TEST_F(Eigenvalues, OfGluedWilkinsonMatricesAndGradedOnesHaveOrthonormalVectors) {
  const Index n = scale().size / 21 * 42;
  const std::vector<Context> contexts = typical_contexts();
  for (std::size_t turn = 0; const double glue : {1e-4, 1e-8, 1e-14, 0.0}) {
    const Dense glued = tabulate(n, n, [&](Index i, Index j) {
      if (i == j) return std::abs(static_cast<double>(i % 21 - 10));
      return std::abs(i - j) > 1 ? 0 : std::max(i, j) % 21 == 0 ? glue : 1;
    });
    const Context& context = contexts[turn++ % contexts.size()];
    expect_solved<double>(context, glued);
    expect_solved<std::complex<float>>(context, rounded<float>(glued));
  }
  Random random(1);
  const Dense a = random_hermitian<Complex>(random, n);
  const Dense graded = tabulate(n, n, [&](Index i, Index j) {
    return a(i, j) * std::pow(1e-170, static_cast<double>(i + j) / static_cast<double>(n));
  });
  expect_solved<Complex>(contexts.back(), graded);
  expect_solved<float>(contexts.back(), rounded<float>(graded));
}

TEST_F(Eigenvalues, DoNotDependOnHowManyThreadsChaseTheBulges) {
  constexpr Index n = 150;
  const Dense a =
      tabulate(n, n, [](Index i, Index j) { return std::abs(i - j) > 2 ? 0 : std::cos(i * j); });
  const auto values_by = [&](int threads) {
    const Context context(
        MPI_COMM_WORLD,
        {.backend = Backend::cpu, .transport = TransportKind::mpi, .threads = threads});
    return eigenvalues(distribute<double>(context, a, n), {.band = 2}).values;
  };
  EXPECT_EQ(values_by(4), values_by(1));
}

TEST_F(Eigenvalues, AreRefusedForBadInputAndZStaysAsItWas) {
  constexpr Index n = 40;
  for (const Context& context : typical_contexts()) {
    const auto z = distribute<Complex>(context, identity(n, n), 7);
    const auto error_for = [&](Index row, Index col, Complex value,
                               const EigenOptions& options = {}) {
      const Dense a = tabulate(
          n, n, [&](Index i, Index j) { return i == row && j == col ? value : min_ij(i, j); });
      return error_of<InvalidArgument>(
          [&] { eig(distribute<Complex>(context, a, 5), z, options); });
    };
    EXPECT_TRUE(mentions(
        error_for(30, 17, 18 + 1e-9),
        "not Hermitian: entry (31, 18) is not the conjugate of entry (18, 31), by 1.0e-09"));
    EXPECT_TRUE(mentions(error_for(3, 3, {4, 1}),
                         "entry (4, 4) is on the diagonal, but has an imaginary part"));
    EXPECT_TRUE(mentions(error_for(2, 33, NAN), "NaN"));
    EXPECT_TRUE(mentions(error_for(33, 2, INFINITY, {.uplo = Uplo::lower}), "NaN or infinity"));
    EXPECT_TRUE(mentions(error_for(0, 0, 1, {.first = 1}), "must be 40 x 39"));
    EXPECT_TRUE(mentions(error_for(0, 0, 1, {.first = 1, .count = n}), "there are not 40 values"));
    const auto indefinite = cholesky(distribute<Complex>(context, {n, n}, 5));
    EXPECT_TRUE(mentions(error_of<NumericalError>([&] { eigenvalues(z, indefinite); }),
                         "not positive definite"));
    EXPECT_EQ(one_norm(gather(z) - identity(n, n)), 0);
  }
}

TEST_F(Eigenvalues, KeepToTheirPlanAndAreRefusedWithLess) {
  const Index n = scale().size;
  Random random(2);
  const Dense values = random_hermitian<Complex>(random, n);
  for (const Context& context : typical_contexts()) {
    const auto a = distribute<Complex>(context, values, scale().block);
    const auto z = a.clone();
    eig(a, z);
    const Footprint needs = eig(a, z).plan.needs;
    const Index most = context.backend() == Backend::cpu ? needs.host_bytes : needs.device_bytes;
    {
      const Cap cap(context, most);
      eig(a, z);
    }
    const Cap cap(context, most - 1);
    EXPECT_TRUE(mentions(error_of<OutOfMemory>([&] { eig(a, z); }), "the least that would do"));
  }
}

}  // namespace
}  // namespace rubato::test
