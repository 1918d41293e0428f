// Checks that products on INT8 tensor cores are as accurate as native ones, and behave like them.
#include "fixtures/case.hpp"

namespace rubato::test {
namespace {

template <class T>
using Emulation = Solvers;
TYPED_TEST_SUITE(Emulation, Scalars, );
using EmulatedAccuracy = Solvers;

template <Scalar T>
Dense emulated_product(const Dense& a, const Dense& b, const Dense& c, T alpha = 1, T beta = 1) {
  const Context context = emulating_context();
  const auto place = [&](const Dense& x) { return distribute<T>(context, x, 32, Memory::device); };
  const Matrix<T> result = place(c);
  gemm(Op::none, Op::none, alpha, place(a), place(b), beta, result);
  return gather(result);
}

Dense magnitudes_of(const Dense& a) {
  return tabulate(a.rows, a.cols, [&](Index i, Index j) { return std::abs(a(i, j)); });
}

/// Returns the largest |error_ij| / bound_ij, or NaN if there is one.
double worst_ratio(const Dense& error, const Dense& bound) {
  double worst = 0;
  for (std::size_t i = 0; i < error.entries.size(); ++i) {
    if (error.entries[i] == 0.0) continue;
    const double ratio = std::abs(error.entries[i]) / bound.entries[i].real();
    if (std::isnan(ratio)) return ratio;
    worst = std::max(worst, ratio);
  }
  return worst;
}

TYPED_TEST(Emulation, SmallProductsOfAnyViewsAreAccurateInEachEntry) {
  using T = TypeParam;
  const Context context = emulating_context();
  Random random(1);
  for (int round = 0; round < 4; ++round) {
    const Index k = random.between(emulated_block(), 3 * emulated_block());
    const Index m = random.between(k, k + 20);
    const Index n = random.between(k, k + 20);
    // The rows, the columns and the inner dimension all have scales of their own.
    const auto scale_of = [](Index i) { return std::exp2(static_cast<double>(i * 7 % 23) - 11.3); };
    const Dense a0 = random.matrix<T>(m, k);
    const Dense b0 = random.matrix<T>(k, n);
    const Dense a = rounded<T>(
        tabulate(m, k, [&](Index i, Index l) { return a0(i, l) * scale_of(i) * scale_of(l); }));
    const Dense b = rounded<T>(
        tabulate(k, n, [&](Index l, Index j) { return b0(l, j) * scale_of(j) / scale_of(l); }));
    const Dense c = random.matrix<T>(m, n);
    const Op op_a = random.op();
    const Op op_b = random.op();
    const T alpha = narrowed<T>({-0.75, 0.5});
    const T beta = random.chance(2) ? T(0) : narrowed<T>({0.5, 2});
    const Placed<T> result(context, random, beta == T(0) ? std::nan("") * c : c, {},
                           Memory::device);
    gemm(op_a, op_b, alpha, *Placed<T>(context, random, with(op_a, a), {}, Memory::device),
         *Placed<T>(context, random, with(op_b, b), {}, Memory::device), beta, *result);
    const Dense error = gather(*result) - (Complex(alpha) * (a * b) + Complex(beta) * c);
    const Dense bound = magnitudes_of(a) * magnitudes_of(b) + std::abs(beta) * magnitudes_of(c);
    EXPECT_LT(worst_ratio(error, bound), 4 * epsilon<T>) << "round " << round;
  }
}

TYPED_TEST(Emulation, SmallIntegersAndZerosStayExact) {
  using T = TypeParam;
  const Index n = emulated_block();
  Random random(2);
  const auto integers = [&](Index zero_row) {
    return rounded<T>(tabulate(n, n, [&](Index i, Index) {
      const auto draw = [&] { return static_cast<double>(random.between(-9, 9)); };
      return i == zero_row ? 0 : Complex{draw(), draw()};
    }));
  };
  const Dense a = integers(3);
  const Dense b = with(Op::transpose, integers(5));
  EXPECT_EQ(one_norm(emulated_product<T>(a, b, Dense{n, n}) - a * b), 0);
}

TYPED_TEST(Emulation, SmallEntriesBesideALargeOneAreNotLost) {
  using T = TypeParam;
  const Index n = 2 * emulated_block();
  Random random(3);
  Dense a = random.matrix<T>(n, n);
  Dense b = random.matrix<T>(n, n);
  // In every other piece of rows, a huge entry of A meets a zero of B.
  for (Index i = 1; i < n; i += emulated_block() * 2 / 3) {
    a(i, i) = 1e12;
    b(i, 0) = 0;
  }
  a = rounded<T>(a);
  const Dense error = emulated_product<T>(a, b, Dense{n, n}) - a * b;
  EXPECT_LT(worst_ratio(error, magnitudes_of(a) * magnitudes_of(b)), 40 * epsilon<T>);
}

TYPED_TEST(Emulation, SmallProductsKeepNanInfAndTheEndsOfTheRange) {
  using T = TypeParam;
  using Limits = std::numeric_limits<Real<T>>;
  const Index n = emulated_block();
  Random random(4);
  const Dense a = random.matrix<T>(n, n);
  const Dense b = random.matrix<T>(n, n);
  for (const double special : {std::nan(""), HUGE_VAL}) {
    Dense spoiled = a;
    spoiled(2, 1) = special;
    const Dense c = emulated_product<T>(spoiled, b, Dense{n, n});
    for (Index j = 0; j < n; ++j) {
      EXPECT_FALSE(std::isfinite(std::abs(c(2, j))));
      EXPECT_TRUE(std::isfinite(std::abs(c(3, j))));
    }
  }
  for (const int exponent : {Limits::max_exponent - 12, Limits::min_exponent + 12}) {
    // Only one row is extreme, so balancing the columns cannot bring it into range.
    const double factor = std::ldexp(1.0, exponent);
    const Dense extreme = rounded<T>(
        tabulate(n, n, [&](Index i, Index j) { return a(i, j) * (i == 2 ? factor : 1); }));
    const Dense error = emulated_product<T>(extreme, b, Dense{n, n}) - extreme * b;
    EXPECT_LT(worst_ratio(error, magnitudes_of(extreme) * magnitudes_of(b)), 40 * epsilon<T>);
  }
}

TYPED_TEST(Emulation, FactorizationsAreMostlyEmulatedAndRepeatBitForBit) {
  using T = TypeParam;
  const Context context = emulating_context();
  const Index n = 3 * emulated_block() + 11;
  Random random(5);
  for (int round = 0; round < 4; ++round) {
    Case<T> problem(random);
    problem.method = std::array{Method::cholesky, Method::cholesky, Method::lu, Method::qr}[round];
    problem.uplo = round == 1 ? Uplo::upper : Uplo::lower;
    const Dense a = round < 2 ? random.positive_definite<T>(n) : random.matrix<T>(n, n);
    const Dense b = random.matrix<T>(n, emulated_block());
    std::vector<Dense> runs;
    while (runs.size() < 2) {
      const auto matrix = distribute<T>(context, a, emulated_block(), Memory::device);
      problem.factor(matrix, {.block = emulated_block()}, [&](const auto& factored) {
        EXPECT_EQ(factored.plan().arithmetic, Arithmetic::emulated);
        EXPECT_GT(factored.emulated_share(), 0.1) << "round " << round;
        runs.push_back(gather(matrix));
        if (runs.size() == 2) return;
        const auto x = distribute<T>(context, b, emulated_block(), Memory::device);
        if constexpr (requires { factored.tau(); }) {
          factored.solve(x, x);
        } else {
          factored.solve(x);
        }
        EXPECT_LT(ratio<T>(a * gather(x) - b, one_norm(a) * one_norm(gather(x))), 1);
      });
    }
    EXPECT_EQ(one_norm(runs[0] - runs[1]), 0) << "round " << round;
  }
}

TEST_F(EmulatedAccuracy, TinyEntriesBesideAUnitDiagonalAreNotLost) {
  const Index n = 3 * emulated_block();
  const Dense a = identity(n, n) + 1e-200 * Random(10).matrix<double>(n, n);
  const Dense error = emulated_product<double>(a, a, Dense{n, n}) - a * a;
  EXPECT_LT(worst_ratio(error, magnitudes_of(a) * magnitudes_of(a)), 40 * epsilon<double>);
}

TEST_F(EmulatedAccuracy, OutOfCoreUpdatesAreEmulatedWithinTheCap) {
  const Context context = emulating_context();
  const Index n = 8 * emulated_block() * context.grid().cols / 2;
  Random random(6);
  const Dense a = random.positive_definite<double>(n);
  const FactorOptions options{.block = emulated_block() / 4};
  const auto matrix = distribute<double>(context, a, *options.block);
  Plan planned = plan(Method::cholesky, matrix, options);
  std::optional<Cap> cap;
  while (planned.slabs < 2) {
    cap.reset();
    cap.emplace(context, planned.needs.device_bytes - 1);
    planned = plan(Method::cholesky, matrix, options);
  }
  EXPECT_GT(cholesky(matrix, Uplo::lower, options).emulated_share(), 0.5);
  EXPECT_LT(ratio<double>(product_of_cholesky(gather(matrix), Uplo::lower) - a, one_norm(a)), 1);
}

/// Returns matrices whose entries differ widely in size, in various ways.
std::vector<std::pair<std::string, Dense>> awkward_matrices(Index n) {
  Random random(7);
  const Dense uniform = random.matrix<double>(n, n);
  std::mt19937 engine(8);
  std::lognormal_distribution lognormal(0.0, 3.0);
  const auto place = [n](Index i) { return static_cast<double>(i) / static_cast<double>(n); };
  const auto decades = [&](Index i) { return std::pow(1e-16, place(i)); };
  const auto times = [&](const Entry& factor) {
    return tabulate(n, n, [&](Index i, Index j) { return uniform(i, j) * factor(i, j); });
  };
  return {{"lognormal", times([&](Index, Index) { return lognormal(engine); })},
          {"scaled rows", times([&](Index i, Index) { return decades(i * 37 % n); })},
          {"graded", times([&](Index i, Index j) { return decades(std::abs(i - j)); })},
          {"sparse", times([&](Index i, Index j) { return i == j || random.chance(50) ? 1 : 0; })}};
}

TEST_F(EmulatedAccuracy, LuIsAsAccurateAsNativeInEachEntry) {
  const Context context = emulating_context();
  const Index n = 3 * emulated_block();
  for (const auto& [name, a] : awkward_matrices(n)) {
    const auto error_with = [&, &a = a](Arithmetic arithmetic) {
      const auto matrix = distribute<double>(context, a, emulated_block(), Memory::device);
      const auto pivots =
          lu(matrix, {.block = emulated_block(), .arithmetic = arithmetic}).pivots();
      const Dense factors = gather(matrix);
      return worst_ratio(product_of_lu(factors, pivots) - a,
                         product_of_lu(magnitudes_of(factors), pivots));
    };
    EXPECT_LT(error_with(Arithmetic::emulated), 4 * error_with(Arithmetic::native)) << name;
  }
}

TEST_F(EmulatedAccuracy, TheMagnitudesDecideWhereTheAnglesProveNothing) {
  const Context context = emulating_context();
  const Index n = 3 * emulated_block();
  Random random(9);
  const Dense uniform = random.matrix<double>(n, n);
  // Each row of L21 and column of U12 is large in only a third of its entries. Those of L21 start
  // at a shift, so they either meet those of U12 or miss them.
  for (const Index shift : {0, 1}) {
    const Dense a = tabulate(n, n, [&](Index i, Index j) {
      const Index place = i > j ? j + shift : i;
      const bool is_large = place % 3 == 0 || std::max(i, j) % 8 != 1;
      return i == j ? 1e9 : uniform(i, j) * (is_large ? 1 : 1e-6);
    });
    const auto matrix = distribute<double>(context, a, emulated_block(), Memory::device);
    const double share = lu(matrix, {.block = emulated_block()}).emulated_share();
    EXPECT_EQ(share > 0.3, shift == 0) << share;
  }
}

TEST_F(EmulatedAccuracy, ACpuRefusesToEmulate) {
  const Options options{.backend = Backend::cpu, .arithmetic = Arithmetic::emulated};
  EXPECT_TRUE(
      mentions(error_of<InvalidArgument>([&] { const Context cpu(MPI_COMM_WORLD, options); }),
               "the back end is cpu"));
}

}  // namespace
}  // namespace rubato::test
