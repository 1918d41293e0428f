// Tests of QR with column pivoting, the rank that it finds, and solutions of least norm.
#include <numeric>

#include "fixtures/lapack.hpp"
#include "fixtures/solver_fixture.hpp"

namespace rubato::test {
namespace {

template <class T>
using Rank = Solvers;
TYPED_TEST_SUITE(Rank, Scalars, );

constexpr std::array both_ways{Pivoting::exact, Pivoting::randomized};

FactorOptions options_for(const Context& context, Random& random, Pivoting pivoting) {
  FactorOptions options = random_options(context, random);
  options.pivoting = pivoting;
  return options;
}

Dense columns_of(const Dense& a, const std::vector<Index>& columns) {
  return tabulate(a.rows, std::ssize(columns), [&](Index i, Index j) { return a(i, columns[j]); });
}

template <Scalar T>
Dense orthonormal(Random& random, Index m, Index n) {
  const Reference<T> qr = lapack_qr<T>(random.matrix<T>(m, n));
  return q_of(qr.factors, qr.tau, n);
}

template <Scalar T>
Dense with_singular_values(Random& random, Index m, Index n, const std::vector<double>& values) {
  const Index count = std::ssize(values);
  const Dense u = orthonormal<T>(random, m, count);
  const Dense scaled = tabulate(m, count, [&](Index i, Index j) { return u(i, j) * values[j]; });
  return rounded<T>(scaled * with(Op::adjoint, orthonormal<T>(random, n, count)));
}

/// Checks A P = Q R and Q^H Q = I. If the factorization stopped early, R keeps a
/// full trailing block.
template <Scalar T>
void expect_factors_of(const Dense& a, const PivotedQR<T>& factored) {
  const std::vector<T> tau = factored.qr().tau();
  const Dense stored = gather(factored.factors());
  const Dense r = tabulate(a.rows, a.cols, [&](Index i, Index j) {
    return i > j && j < std::ssize(tau) ? 0 : stored(i, j);
  });
  const Dense q = q_of(stored, tau);
  EXPECT_LT(ratio<T>(q * r - columns_of(a, factored.permutation()), one_norm(a)), stable);
  EXPECT_LT(ratio<T>(with(Op::adjoint, q) * q - identity(a.rows, a.rows), 1), stable);
}

TYPED_TEST(Rank, SmallFactorsMultiplyBackWithTheLeadingColumnsFirst) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const auto [m, n] = std::array{random_size(random), random_size(random)};
    const Dense a = random.matrix<T>(m, n);
    RankOptions rank;
    if (random.chance(2)) rank.max_rank = random.between(0, std::min(m, n) + 1);
    const Index expected = std::min({m, n, rank.max_rank.value_or(n)});
    for (Index i = random.between(0, expected); i > 0; i -= random.between(1, 4))
      rank.leading.push_back(n - i);
    std::ranges::reverse(rank.leading);
    const FactorOptions options = options_for(context, random, both_ways[random.between(0, 1)]);
    const Placed<T> placed(context, random, a, options.block);

    const PivotedQR<T> factored = qrcp(*placed, rank, options);
    EXPECT_EQ(factored.plan().pivoting, options.pivoting);
    EXPECT_EQ(factored.rank(), expected);
    EXPECT_EQ(factored.qr().factors().cols(), expected);
    std::vector<Index> first = factored.permutation();
    first.resize(rank.leading.size());
    EXPECT_EQ(first, rank.leading);
    expect_factors_of(a, factored);
  });
}

TYPED_TEST(Rank, ExactPivotsAreLapacks) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const auto [m, n] = std::array{random.between(1, 70), random.between(1, 70)};
    // Columns that nearly cancel make downdated norms unsafe, which ends blocks early.
    const Dense common = random.matrix<T>(m, 2) * random.matrix<T>(2, n);
    const double size = sizeof(Real<T>) == 8 && random.chance(2) ? 1e6 : 0;
    const Dense a = rounded<T>(random.matrix<T>(m, n) + size * common);
    const std::vector<Index> leading =
        random.chance(2) ? std::vector<Index>{} : std::vector{random.between(0, n - 1)};
    const FactorOptions options = options_for(context, random, Pivoting::exact);
    const Placed<T> placed(context, random, a, options.block);

    const PivotedQR<T> factored = qrcp(*placed, {.leading = leading, .complete = true}, options);
    const Reference<T> reference = lapack_qrcp<T>(a, leading);
    std::vector<Index> taken = factored.permutation();
    taken.resize(std::min(m, n));
    EXPECT_EQ(taken, reference.pivots);
    expect_factors_of(a, factored);
  });
}

TYPED_TEST(Rank, SmallSolutionsHaveTheLeastNormAtAnyScale) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const auto [m, n] =
        std::array{random.between(1, scale().size), random.between(1, scale().size)};
    const Index rank = random.chance(4) ? std::min(m, n) : random.between(0, std::min(m, n));
    const Dense u = orthonormal<T>(random, m, rank);
    const Dense v = orthonormal<T>(random, n, rank);
    const Dense b = random.matrix<T>(m, random.between(1, 3));
    const double far = std::pow(double{std::numeric_limits<Real<T>>::max()}, 0.7);
    const double size = random.one_of({1.0, far, 1 / far});
    const FactorOptions options = options_for(context, random, both_ways[random.between(0, 1)]);
    const Placed<T> a(context, random, size * (u * with(Op::adjoint, v)), options.block);
    const Placed<T> rhs(context, random, size * b);
    const Placed<T> x(context, random, random.matrix<T>(n, b.cols));

    const PivotedQR<T> factored = qrcp(*a, {.complete = random.chance(2)}, options);
    ASSERT_EQ(factored.rank(), rank);
    EXPECT_GT(factored.rcond(), 1e-6);
    for (int again = 0; again < 2; ++again) factored.solve(*rhs, *x);
    EXPECT_LT(ratio<T>(gather(*x) - v * (with(Op::adjoint, u) * b), one_norm(b), m), stable);
  });
}

using RankFaults = Solvers;

TEST_F(RankFaults, OneToNineHasRankTwo) {
  const Dense a = tabulate(3, 3, [](Index i, Index j) { return 3 * i + j + 1; });
  const Dense expected{3, 3, {5, 2, -1, 2, 2, 2, -1, 2, 5}};
  for (const Context& context : typical_contexts()) {
    for (const Pivoting pivoting : both_ways) {
      const auto factored = qrcp(distribute<double>(context, a, 2), {}, {.pivoting = pivoting});
      const Matrix<double> x(context, 3, 3);
      factored.solve(distribute<double>(context, a, 1), x);
      EXPECT_EQ(factored.rank(), 2);
      EXPECT_LT(factored.log_abs_det(), -30);
      EXPECT_LT(one_norm(6 * gather(x) - expected), 1e-12);
    }
  }
}

TEST_F(RankFaults, NormsThatCancelAreTakenAfresh) {
  // Downdating would make the norms of the last two columns both 0.
  const Dense a{3, 3, {2, 0, 0, 1, 1e-10, 0, 1, 0, 1e-8}};
  for (const Context& context : typical_contexts()) {
    for (const Pivoting pivoting : both_ways) {
      for (const Index block : {1, 3}) {
        const auto factored =
            qrcp(distribute<double>(context, a, block), {}, {.block = block, .pivoting = pivoting});
        EXPECT_EQ(factored.permutation(), (std::vector<Index>{0, 2, 1}))
            << to_string(pivoting) << ", block " << block;
      }
    }
  }
}

TEST_F(RankFaults, ASmallColumnCountsUnlessAToleranceSaysOtherwise) {
  const Dense plain = Random(1).matrix<double>(400, 9);
  const Dense a =
      tabulate(400, 9, [&](Index i, Index j) { return plain(i, j) * (j == 4 ? 1e-14 : 1); });
  for (const Context& context : typical_contexts()) {
    for (const Pivoting pivoting : both_ways) {
      const auto factor = [&](const RankOptions& rank) {
        return qrcp(distribute<double>(context, a, 4), rank, {.pivoting = pivoting});
      };
      EXPECT_EQ(factor({}).rank(), 9);
      const auto cut = factor({.tolerance = 1e-13});
      EXPECT_EQ(cut.rank(), 8);
      EXPECT_EQ(cut.tolerance(), 1e-13);
      EXPECT_EQ(cut.permutation().back(), 4);
    }
  }
}

TEST_F(RankFaults, AnInterceptBesideIndicatorsIsDependent) {
  const Context context = typical_contexts().front();
  for (unsigned seed = 0; seed < 12; ++seed) {
    Random random(seed);
    Dense a = tabulate(2000, 11, [](Index, Index j) { return j == 0 ? 1 : 0; });
    for (Index i = 0; i < a.rows; ++i) a(i, i < 3 ? 10 : random.between(1, 9)) = 1;
    EXPECT_EQ(
        qrcp(distribute<double>(context, a, 64), {}, {.pivoting = both_ways[seed % 2]}).rank(), 10);
  }
}

TEST_F(RankFaults, ANanIsNotTakenForALowRank) {
  Dense a = Random(1).matrix<double>(50, 40);
  a(43, 11) = std::nan("");
  for (const Context& context : typical_contexts()) {
    for (const Pivoting pivoting : both_ways) {
      const Matrix<double> x(context, 40, 1);
      qrcp(distribute<double>(context, a, 8), {}, {.block = 8, .pivoting = pivoting})
          .solve(distribute<double>(context, corner(a, 50, 1), 8), x);
      EXPECT_TRUE(std::isnan(one_norm(gather(x))));
    }
  }
}

TEST_F(RankFaults, ALeadingColumnThatIsDependentIsReported) {
  const Dense a = columns_of(Random(1).matrix<double>(20, 5), {0, 1, 2, 1, 3, 4});
  for (const Context& context : typical_contexts()) {
    for (const Pivoting pivoting : both_ways) {
      const auto factored =
          qrcp(distribute<double>(context, a, 2), {.leading = {3, 0, 1}}, {.pivoting = pivoting});
      EXPECT_EQ(factored.info(), 3);
      const auto solve = [&] { factored.solve({context, 20, 1}, {context, 6, 1}); };
      EXPECT_TRUE(mentions(error_of<NumericalError>(solve), "leading column 3 depends"));
    }
  }
}

TEST_F(RankFaults, BadOptionsAreRefused) {
  const Matrix<double> a(typical_contexts().front(), 4, 6);
  const auto error_for = [&](const RankOptions& rank, const FactorOptions& options = {}) {
    return error_of<InvalidArgument>([&] { qrcp(a, rank, options); });
  };
  EXPECT_TRUE(mentions(error_for({.tolerance = std::nan("")}), "tolerance"));
  EXPECT_TRUE(mentions(error_for({.max_rank = -1}), "negative"));
  EXPECT_TRUE(mentions(error_for({.leading = {1, 6}}), "6 is not a column"));
  EXPECT_TRUE(mentions(error_for({.leading = {1, 1}}), "twice"));
  EXPECT_TRUE(mentions(error_for({.max_rank = 1, .leading = {1, 2}}), "at most 1"));
  EXPECT_TRUE(mentions(error_for({}, {.pivoting = Pivoting::partial}), "not for qrcp"));
  EXPECT_TRUE(mentions(error_of<InvalidArgument>([&] { lu(a, {.pivoting = Pivoting::exact}); }),
                       "not for lu"));
}

using RankRevealing = Solvers;

/// Returns the largest factor by which an entry of R's diagonal differs from its singular value.
double worst_miss(const Context& context, const Dense& a, const std::vector<double>& values,
                  Pivoting pivoting) {
  const auto matrix = distribute<double>(context, a, scale().block);
  qrcp(matrix, {.complete = true}, {.block = 3 * scale().block, .pivoting = pivoting});
  const Dense r = gather(matrix);
  double worst = 1;
  for (Index j = 0; j < std::ssize(values); ++j) {
    const double miss = std::max(std::abs(r(j, j)) / values[j], values[j] / std::abs(r(j, j)));
    if (!(miss <= worst)) worst = miss;
  }
  return worst;
}

TEST_F(RankRevealing, ASketchTracksTheSingularValuesNearlyAsWell) {
  const Context context = typical_contexts().back();
  const Index n = 2 * scale().size;
  const auto spectrum = [&](double decades, double gap) {
    std::vector<double> values(n);
    for (Index j = 0; j < n; ++j)
      values[j] = std::pow(10.0, -decades * double(j) / double(n)) * (j > 2 * n / 5 ? gap : 1);
    return values;
  };
  Random random(1);
  for (const auto& values : {spectrum(0, 1e-9), spectrum(2, 1), spectrum(12, 1)}) {
    // With orthogonal columns in a random order, any pivot but the best one shows on the diagonal.
    std::vector<Index> order(n);
    std::iota(order.begin(), order.end(), 0);
    for (Index j = 1; j < n; ++j) std::swap(order[j], order[random.between(0, j)]);
    const Dense diagonal = tabulate(n, n, [&](Index i, Index j) { return i == j ? values[j] : 0; });
    for (const Dense& a :
         {with_singular_values<double>(random, n, n, values), columns_of(diagonal, order)}) {
      EXPECT_LT(worst_miss(context, a, values, Pivoting::randomized),
                3 * worst_miss(context, a, values, Pivoting::exact));
    }
  }
}

TEST_F(RankRevealing, StopsWithinABlockOfTheRank) {
  Random random(1);
  const Index n = 2 * scale().size;
  const Dense a = with_singular_values<double>(random, n, n, std::vector<double>(13, 1));
  for (const Context& context : typical_contexts()) {
    for (const Pivoting pivoting : both_ways) {
      const auto factored =
          qrcp(distribute<double>(context, a, 8), {}, {.block = 8, .pivoting = pivoting});
      EXPECT_EQ(factored.rank(), 13);
      EXPECT_EQ(factored.qr().factors().cols(), pivoting == Pivoting::exact ? 13 : 16);
    }
  }
}

// There are more columns than `column_norms` takes at once, and the last is the largest.
TEST_F(RankRevealing, FewRowsNeedLittleWorkspace) {
  constexpr Index n = 70'000;
  const Context context(MPI_COMM_WORLD, {.backend = Backend::cpu});
  for (const Pivoting pivoting : both_ways) {
    const Matrix<double> a(context, 2, n);
    a.fill([](Index i, Index j) { return j == n - 1 ? 9 : static_cast<double>(1 + i * j % 3); });
    const auto bytes_for = [&](const Matrix<double>& some) {
      return plan(Method::qrcp, some, {.pivoting = pivoting}).needs.host_bytes;
    };
    EXPECT_LT(bytes_for({context, 2, 2 * n}) - bytes_for(a), 8 * 20 * n);
    const auto factored = qrcp(a, {}, {.pivoting = pivoting});
    EXPECT_EQ(factored.rank(), 2);
    if (pivoting == Pivoting::exact) {
      EXPECT_EQ(factored.permutation().front(), n - 1);
    }
  }
}

TEST_F(RankRevealing, TheSeedDecidesTheSketch) {
  const Context context = typical_contexts().back();
  const Dense a = Random(1).matrix<double>(40, 60);
  const auto order_with = [&](std::uint64_t seed) {
    return qrcp(distribute<double>(context, a, 8), {.seed = seed},
                {.pivoting = Pivoting::randomized})
        .permutation();
  };
  EXPECT_EQ(order_with(1), order_with(1));
  EXPECT_NE(order_with(1), order_with(2));
}

TEST_F(RankRevealing, FactorsAreTakenUpFromLapacksStorage) {
  const Context context = typical_contexts().back();
  Random random(1);
  const Dense a = with_singular_values<double>(random, 20, 30, {3, 2, 1});
  const auto factored = qrcp(distribute<double>(context, a, 4), {.complete = true});
  const auto again = PivotedQR<double>::from_factors(factored.factors(), factored.permutation(),
                                                     factored.qr().tau(), 3);
  EXPECT_EQ(again.permutation(), factored.permutation());
  const Matrix<double> x(context, 30, 1);
  again.solve(distribute<double>(context, corner(a, 20, 1), 4), x);
  EXPECT_LT(one_norm(a * gather(x) - corner(a, 20, 1)), 1e-13);
}

using RankQueries = Solvers;

TEST_F(RankQueries, SayWhatTheFactorsCannotGive) {
  for (const Context& context : typical_contexts()) {
    Dense a = identity(3, 3);
    a(2, 2) = 1e-4;
    const auto cut = qrcp(distribute<double>(context, a, 1), {.tolerance = 1e-3});
    EXPECT_THROW(cut.log_abs_det(), InvalidArgument);

    a(2, 2) = 0;
    const auto whole = qrcp(distribute<double>(context, a, 1), {.complete = true});
    EXPECT_EQ(whole.qr().info(), 3);
    EXPECT_THROW(whole.qr().solve_r(Matrix<double>(context, 3, 1)), NumericalError);
  }
}

}  // namespace
}  // namespace rubato::test
