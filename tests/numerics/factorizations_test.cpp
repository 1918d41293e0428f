// Compares Cholesky, LU, QR and their solves with LAPACK, on random shapes, layouts and grids.
#include "fixtures/lapack.hpp"
#include "fixtures/solver_fixture.hpp"

namespace rubato::test {
namespace {

template <class T>
using Factorizations = Solvers;
TYPED_TEST_SUITE(Factorizations, Scalars, );

double log_abs_diagonal(const Dense& a) {
  double sum = 0;
  for (Index i = 0; i < a.rows; ++i) sum += std::log(std::abs(a(i, i)));
  return sum;
}

template <Scalar T, class Factored>
Dense expect_solves(const Factored& factored, Random& random, const Dense& a, const Dense& b,
                    Op op) {
  const Placed<T> solution(factored.factors().context(), random, b);
  factored.solve(*solution, op);
  Dense x = gather(*solution);
  EXPECT_LT(ratio<T>(with(op, a) * x - b, one_norm(a) * one_norm(x)), stable);
  return x;
}

/// Checks a solve and the condition estimate. The estimate is never below the true reciprocal
/// condition number, and seldom far above it.
template <Scalar T, class Factored>
void expect_square_results(const Factored& factored, Random& random, const Dense& a) {
  const Index n = a.rows;
  expect_solves<T>(factored, random, a, random.matrix<T>(n, random_size(random)), random.op());
  if (!random.chance(2) || n == 0) return;
  const Dense inverse = expect_solves<T>(factored, random, a, identity(n, n), Op::none);
  const double excess = factored.rcond() * one_norm(a) * one_norm(inverse);
  EXPECT_GT(excess, 0.9);
  EXPECT_LT(excess, 10);
}

TYPED_TEST(Factorizations, SmallCholeskyMatchesLapack) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const Index n = random_size(random);
    const Uplo uplo = random.one_of({Uplo::lower, Uplo::upper});
    const auto is_other = [&](Index i, Index j) {
      return i != j && (i > j) != (uplo == Uplo::lower);
    };
    const Dense a = random.positive_definite<T>(n);
    const double sentinel = random_sentinel(random);
    const FactorOptions options = random_options(context, random);
    const Placed<T> placed(
        context, random,
        tabulate(n, n, [&](Index i, Index j) { return is_other(i, j) ? sentinel : a(i, j); }),
        options.block);

    const auto factored = cholesky(*placed, uplo, options);
    ASSERT_EQ(factored.info(), 0);
    const Dense stored = gather(*placed);
    const Dense expected = triangle(lapack_cholesky<T>(a, uplo).factors, uplo);
    EXPECT_LT(ratio<T>(triangle(stored, uplo) - expected, one_norm(expected)), stable);
    const auto changed = [&](Index i, Index j) {
      return is_other(i, j) && !is_sentinel(stored(i, j), sentinel) ? 1 : 0;
    };
    EXPECT_EQ(one_norm(tabulate(n, n, changed)), 0);
    EXPECT_NEAR(factored.log_abs_det(), 2 * log_abs_diagonal(expected), stable * n * epsilon<T>);
    expect_square_results<T>(factored, random, a);
  });
}

TYPED_TEST(Factorizations, SmallLuMatchesLapack) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const Index m = random_size(random);
    const Index n = random.chance(2) ? m : random_size(random);
    const Dense a = random.matrix<T>(m, n);
    const FactorOptions options = random_options(context, random);
    const Placed<T> placed(context, random, a, options.block);

    const auto factored = lu(*placed, options);
    ASSERT_EQ(factored.info(), 0);
    const Dense stored = gather(*placed);
    EXPECT_LT(ratio<T>(product_of_lu(stored, factored.pivots()) - a, one_norm(a)), stable);
    // In single precision, rounding decides too many near-ties.
    if (sizeof(Real<T>) == 8) {
      EXPECT_EQ(factored.pivots(), lapack_lu<T>(a).pivots);
    }
    if (m != n) return;
    EXPECT_NEAR(factored.log_abs_det(), log_abs_diagonal(stored), stable * n * epsilon<T>);
    expect_square_results<T>(factored, random, a);
  });
}

TYPED_TEST(Factorizations, SmallLuOfAVeryTallMatrixSwapsTheEarlierPanels) {
  using T = TypeParam;
  this->repeat(
      [](const Context& context, Random& random) {
        const Index n = random.between(2, 9);
        const Dense a = random.matrix<T>(16 * n + random.between(0, 20), n);
        const Placed<T> placed(context, random, a);
        const auto factored = lu(*placed, {.block = random.between(1, 3)});
        EXPECT_LT(ratio<T>(product_of_lu(gather(*placed), factored.pivots()) - a, one_norm(a)),
                  stable);
      },
      scale().rounds / 2);
}

// So many columns take an explicit Q in a solve, and V T in a product with Q.
TYPED_TEST(Factorizations, SmallQrServesManyRightHandSides) {
  using T = TypeParam;
  this->repeat(
      [](const Context& context, Random& random) {
        const Index n = random.between(1, 5);
        const Index m = n + random.between(0, 7);
        const Index count = 600;
        const Dense a = rounded<T>(random.matrix<T>(m, n) + 4.0 * identity(m, n));
        const Placed<T> placed(context, random, a);
        const auto factored = qr(*placed);

        // A solution in the range of A has the least norm.
        const Op op = random.op();
        const Dense z = random.matrix<T>(n, count);
        const Dense x = op == Op::none ? z : with(Op::adjoint, with(op, a)) * z;
        const Placed<T> b(context, random, with(op, a) * x);
        const Placed<T> found(context, random, std::nan("") * x);
        factored.solve(*b, *found, op);
        EXPECT_LT(ratio<T>(gather(*found) - x, one_norm(x), m), stable);

        const Dense c = random.matrix<T>(m, count);
        const Placed<T> product(context, random, c);
        factored.apply_q(*product, op, Side::left);
        const Dense q = q_of(gather(*placed), factored.tau());
        EXPECT_LT(ratio<T>(gather(*product) - with(op, q) * c, one_norm(c), m), stable);
      },
      scale().rounds / 4 + 1);
}

using QrSolve = Solvers;

TEST_F(QrSolve, ManyRightHandSidesNeedNoMoreMemoryThanFew) {
  const Dense a = Random(1).matrix<double>(40, 20);
  const Dense x = Random(2).matrix<double>(20, 4000);
  const Dense products = a * x;
  int solved_caps = 0;
  for (Index cap = 1 << 20; solved_caps < 3; cap += 1 << 19) {
    const Context context(MPI_COMM_WORLD, {.backend = Backend::cpu, .host_memory = cap});
    bool solves_few = false;
    try {
      const Matrix<double> b = distribute<double>(context, products, 8);
      const Matrix<double> found(context, x.rows, x.cols);
      const auto factored = qr(distribute<double>(context, a, 8));
      factored.solve(b.submatrix(0, 0, a.rows, 50), found.submatrix(0, 0, x.rows, 50));
      solves_few = true;
      factored.solve(b, found);
      ++solved_caps;
    } catch (const OutOfMemory&) {
      ASSERT_FALSE(solves_few) << cap;
    }
  }
}

TYPED_TEST(Factorizations, SmallQrMatchesLapack) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const auto [m, n] = std::array{random_size(random), random_size(random)};
    const Dense a = random.matrix<T>(m, n);
    const FactorOptions options = random_options(context, random);
    const Placed<T> placed(context, random, a, options.block);

    const auto factored = qr(*placed, options);
    ASSERT_EQ(factored.info(), 0);
    const Dense stored = gather(*placed);
    const Dense q = q_of(stored, factored.tau());
    EXPECT_LT(ratio<T>(q * triangle(stored, Uplo::upper) - a, one_norm(a)), stable);
    EXPECT_LT(ratio<T>(with(Op::adjoint, q) * q - identity(m, m), 1), stable);
    // The storage equals LAPACK's, except near the last rows, where a sign is a matter of choice.
    if (const Index k = std::min(m / 2, n); sizeof(Real<T>) == 8) {
      const Dense expected = corner(lapack_qr<T>(a).factors, m, k);
      EXPECT_LT(ratio<T>(corner(stored, m, k) - expected, one_norm(a)), stable);
    }

    const Index columns = random.between(0, m);
    const Placed<T> formed(context, random, std::nan("") * identity(m, columns));
    factored.form_q(*formed);
    EXPECT_LT(ratio<T>(gather(*formed) - corner(q, m, columns), 1), stable);

    const Op op = random.op();
    const bool left = random.chance(2);
    const Dense c = with(left ? Op::none : Op::transpose, random.matrix<T>(m, random_size(random)));
    const Placed<T> product(context, random, c, options.block);
    factored.apply_q(*product, op, left ? Side::left : Side::right);
    EXPECT_LT(ratio<T>(gather(*product) - (left ? with(op, q) * c : c * with(op, q)), one_norm(c)),
              stable);
  });
}

TYPED_TEST(Factorizations, LeastSquaresHasLeastResidualOrLeastNorm) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const auto [m, n, count] =
        std::array{random_size(random), random_size(random), random_size(random)};
    const Dense a = random.matrix<T>(m, n);
    const Dense b = random.matrix<T>(m, count);
    const FactorOptions options = random_options(context, random);
    const Placed<T> placed(context, random, a, options.block);
    const Placed<T> rhs(context, random, b);
    const Placed<T> solution(context, random, std::nan("") * identity(n, count));

    const auto factored = least_squares(*placed, *rhs, *solution, options);
    ASSERT_TRUE(factored.ok());
    EXPECT_EQ(one_norm(gather(*rhs) - b), 0);
    const Dense x = gather(*solution);
    const double size = one_norm(a) * one_norm(x) + one_norm(b);
    if (m >= n) {
      EXPECT_LT(ratio<T>(with(Op::adjoint, a) * (a * x - b), one_norm(a) * size, m), stable);
      return;
    }
    // The solution of least norm has no part in the null space of A.
    EXPECT_LT(ratio<T>(a * x - b, size, n), stable);
    const Reference<T> rows = lapack_qr<T>(with(Op::adjoint, a));
    const Dense basis = corner(q_of(rows.factors, rows.tau), n, m);
    EXPECT_LT(ratio<T>(basis * (with(Op::adjoint, basis) * x) - x, one_norm(x) / factored.rcond()),
              stable);
  });
}

TYPED_TEST(Factorizations, SmallWideProblemsLeaveManyRightHandSidesOnTheirRanks) {
  using T = TypeParam;
  if (typical_contexts().front().backend() != Backend::cpu) GTEST_SKIP() << "only CPUs do so";
  const Context context(MPI_COMM_WORLD,
                        {.backend = Backend::cpu, .grid = GridShape{1, world_size()}});
  Random random(1);
  const Dense a = random.matrix<T>(4, 30);
  const Dense b = random.matrix<T>(4, 600);
  const Matrix<T> x(context, {30, 600, 8, 8});
  const Matrix<T> rhs = distribute<T>(context, b, 8);
  const Index before = runtime_of(context).bytes_sent();
  least_squares(distribute<T>(context, a, 8), rhs, x);
  EXPECT_LT(runtime_of(context).bytes_sent() - before, 4 * 600 * Index{sizeof(T)});
  EXPECT_LT(ratio<T>(a * gather(x) - b, one_norm(a) * one_norm(gather(x)), 30), stable);
}

TYPED_TEST(Factorizations, SolveFromLapacksStorageAlone) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const Index n = random_size(random);
    const Dense b = random.matrix<T>(n, 2);
    const Op op = random.op();
    const Method method = random.one_of({Method::cholesky, Method::lu, Method::qr});
    const Uplo uplo = random.one_of({Uplo::lower, Uplo::upper});
    const Dense a =
        method == Method::cholesky ? random.positive_definite<T>(n) : random.matrix<T>(n, n);
    const Reference<T> lapack = method == Method::cholesky ? lapack_cholesky<T>(a, uplo)
                                : method == Method::lu     ? lapack_lu<T>(a)
                                                           : lapack_qr<T>(a);
    const Placed<T> placed(context, random, lapack.factors, scale().block);
    if (method == Method::cholesky) {
      expect_solves<T>(Cholesky<T>::from_factors(*placed, uplo), random, a, b, op);
    } else if (method == Method::lu) {
      expect_solves<T>(LU<T>::from_factors(*placed, lapack.pivots), random, a, b, op);
    } else {
      const Placed<T> both(context, random, b);
      QR<T>::from_factors(*placed, lapack.tau).solve(*both, *both, op);
      const Dense x = gather(*both);
      EXPECT_LT(ratio<T>(with(op, a) * x - b, one_norm(a) * one_norm(x)), stable);
    }
  });
}

}  // namespace
}  // namespace rubato::test
