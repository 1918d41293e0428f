// Tests of the symmetric indefinite factorization, beside LAPACK's Bunch-Kaufman solver.
#include "fixtures/case.hpp"
#include "fixtures/structured.hpp"
#include "local/memory/block.hpp"

template <class T>
using Sysv = void(const char&, const int&, const int&, T*, const int&, int*, T*, const int&, T*,
                  const int&, int&, std::size_t);
extern "C" {
Sysv<float> ssysv_;
Sysv<double> dsysv_;
Sysv<std::complex<float>> csysv_, chesv_;
Sysv<std::complex<double>> zsysv_, zhesv_;
}

namespace rubato::test {
namespace {

template <Scalar T>
Dense solved_by_lapack(const Dense& a, Symmetry symmetry, const Dense& b) {
  const int n = narrow(a.rows);
  std::vector<T> matrix(a.entries.size());
  std::vector<T> x(b.entries.size());
  std::vector<T> work(64 * a.rows);
  std::vector<int> pivots(n);
  std::ranges::transform(a.entries, matrix.begin(), narrowed<T>);
  std::ranges::transform(b.entries, x.begin(), narrowed<T>);
  int info = 0;
  (symmetry == Symmetry::hermitian ? local::pick<T>(ssysv_, dsysv_, chesv_, zhesv_)
                                   : local::pick<T>(ssysv_, dsysv_, csysv_, zsysv_))(
      'L', n, narrow(b.cols), matrix.data(), n, pivots.data(), x.data(), n, work.data(), 64 * n,
      info, 1);
  return {b.rows, b.cols, {x.begin(), x.end()}};
}

double backward_error_of(const Dense& a, const Dense& x, const Dense& b) {
  return one_norm(a * x - b) / (one_norm(a) * one_norm(x) + one_norm(b));
}

enum class Pattern { dense, zeros_last, zeros_first, zero_diagonal, anti_diagonal, scaled, sparse };
constexpr std::array patterns{Pattern::dense,         Pattern::zeros_last,    Pattern::zeros_first,
                              Pattern::zero_diagonal, Pattern::anti_diagonal, Pattern::scaled,
                              Pattern::sparse};

/// Returns a nonsingular matrix of even order.
template <Scalar T>
Dense patterned(Random& random, Pattern pattern, Index n, Symmetry symmetry) {
  const Dense values = random.matrix<T>(n, n);
  std::vector<double> scales;
  for (Index i = 0; i < n; ++i) scales.push_back(std::exp2(random.between(-20, 20)));
  const Dense lower = tabulate(n, n, [&](Index i, Index j) -> Complex {
    const bool is_anti_diagonal = i + j == n - 1;
    switch (pattern) {
      case Pattern::zeros_last:
        return j >= n - n / 3 ? 0 : values(i, j);
      case Pattern::zeros_first:
        return i < n / 2 ? 0 : values(i, j);
      case Pattern::zero_diagonal:
        return i == j ? 0 : values(i, j);
      case Pattern::anti_diagonal:
        return is_anti_diagonal ? 1 : 0;
      case Pattern::scaled:
        return scales[i] * values(i, j) * scales[j];
      case Pattern::sparse:
        return is_anti_diagonal || random.chance(narrow(n / 3 + 1)) ? values(i, j) : 0;
      default:
        return values(i, j);
    }
  });
  return completed(lower, Uplo::lower, symmetry);
}

template <class T>
using Ldl = Solvers;
TYPED_TEST_SUITE(Ldl, Scalars, );

TYPED_TEST(Ldl, SmallSystemsAreSolvedFromOneTriangleInAnyLayout) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const Index n = (random_size(random) + 1) / 2 * 2;
    const Symmetry symmetry = random.one_of({Symmetry::hermitian, Symmetry::symmetric});
    const Uplo uplo = random_uplo(random);
    const Dense a = patterned<T>(random, patterns[random.between(0, 6)], n, symmetry);
    const double sentinel = random_sentinel(random);
    const Placed<T> placed(context, random, tabulate(n, n, [&](Index i, Index j) {
                             return is_in(uplo, Diag::non_unit, i, j) ? a(i, j) : sentinel;
                           }));
    const LDL<T> factored = ldl(*placed, uplo, symmetry);
    ASSERT_EQ(factored.info(), 0);
    const Op op = random.op();
    const Dense b = random.matrix<T>(n, random_size(random));
    const Placed<T> x(context, random, b);
    factored.solve(*x, op);
    EXPECT_LT(ratio<T>(with(op, a) * gather(*x) - b, one_norm(a) * one_norm(gather(*x))), stable);

    // P A P^T = L D L*, for the transposes if the triangle is the upper one.
    const Op to_lower = uplo == Uplo::lower ? Op::none : Op::transpose;
    const Dense stored = with(to_lower, gather(*placed));
    const std::vector<T> subdiagonal = factored.subdiagonal();
    std::vector<Index> order(n);
    std::iota(order.begin(), order.end(), 0);
    for (Index i = 0; i < n; ++i) std::swap(order[i], order[factored.pivots()[i] - 1]);
    const Dense d = tabulate(n, n, [&](Index i, Index j) -> Complex {
      if (i < j) {
        EXPECT_TRUE(stored(i, j) == Complex(narrowed<T>(sentinel)) || std::isnan(sentinel));
      }
      return i == j ? stored(i, i) : i == j + 1 ? Complex(subdiagonal[j]) : 0;
    });
    const Dense l = triangle(stored, Uplo::lower, Diag::unit);
    const Dense permuted =
        with(to_lower, tabulate(n, n, [&](Index i, Index j) { return a(order[i], order[j]); }));
    const Op star = symmetry == Symmetry::hermitian ? Op::adjoint : Op::transpose;
    EXPECT_LT(
        ratio<T>(l * completed(d, Uplo::lower, symmetry) * with(star, l) - permuted, one_norm(a)),
        stable);
  });
}

TYPED_TEST(Ldl, IsAsStableAsLapackAndCountsTheEigenvalues) {
  using T = TypeParam;
  Random random(1);
  const Index n = scale().size / 2 * 4;
  const std::vector<Context> contexts = typical_contexts();
  for (std::size_t turn = 0; const Pattern pattern : patterns) {
    for (const Symmetry symmetry : {Symmetry::hermitian, Symmetry::symmetric}) {
      SCOPED_TRACE(static_cast<int>(pattern));
      const Context& context = contexts[turn++ % contexts.size()];
      Random same = random;
      const Dense a = patterned<T>(random, pattern, n, symmetry);
      const Dense b = random.matrix<T>(n, 4);
      const LDL<T> factored = ldl(distribute<T>(context, a, scale().block), Uplo::lower, symmetry);
      const Matrix<T> x = distribute<T>(context, b, scale().block);
      factored.solve(x);
      const double of_lapack = backward_error_of(a, solved_by_lapack<T>(a, symmetry, b), b);
      EXPECT_LE(backward_error_of(a, gather(x), b), std::max(10 * of_lapack, epsilon<T> / 2));
      if (symmetry != Symmetry::hermitian) continue;

      // A diagonal scaling changes no sign.
      const Dense plain =
          pattern == Pattern::scaled ? patterned<T>(same, Pattern::dense, n, symmetry) : a;
      const std::vector<double> values =
          eigenvalues(distribute<Complex>(context, plain, scale().block)).values;
      const double unclear = 30 * epsilon<T> * values.back();
      const auto count_above = [&](double low) {
        return std::ranges::count_if(values, [&](double value) { return value > low; });
      };
      const Inertia inertia = factored.inertia();
      EXPECT_GE(inertia.positive, count_above(unclear));
      EXPECT_LE(inertia.positive, count_above(-unclear));
      EXPECT_EQ(inertia.positive + inertia.negative, n);
    }
  }
}

using LdlCalls = Solvers;

TEST_F(LdlCalls, GiveTheDeterminantAndTheConditionOfLu) {
  Random random(2);
  for (const Context& context : typical_contexts()) {
    for (const Symmetry symmetry : {Symmetry::hermitian, Symmetry::symmetric}) {
      const Dense a = patterned<Complex>(random, Pattern::zero_diagonal, 30, symmetry);
      const auto factored = ldl(distribute<Complex>(context, a, 4), random_uplo(random), symmetry);
      const auto general = lu(distribute<Complex>(context, a, 4));
      EXPECT_NEAR(factored.log_abs_det(), general.log_abs_det(), 1e-10);
      EXPECT_NEAR(std::abs(factored.det_sign() - general.det_sign()), 0, 1e-10);
      EXPECT_NEAR(factored.rcond() / general.rcond(), 1, 0.5);
    }
  }
}

TEST_F(LdlCalls, EndForSingularAndNonFiniteMatrices) {
  constexpr Index n = 41;
  Random random(3);
  for (const Context& context : typical_contexts()) {
    const auto factor = [&](const Entry& entry) {
      return ldl(distribute<double>(context, tabulate(n, n, entry), 4));
    };
    EXPECT_EQ(factor([](Index, Index) { return 0; }).inertia(), (Inertia{0, 0, n}));
    const auto ones = factor([](Index, Index) { return -1; });
    EXPECT_EQ(ones.inertia(), (Inertia{0, 1, n - 1}));
    EXPECT_EQ(ones.info(), 2);
    EXPECT_EQ(ones.det_sign(), 0);
    EXPECT_TRUE(mentions(error_of<NumericalError>([&] {
                           ones.solve({context, n, 1});
                         }),
                         "singular"));

    // Only rounding errors are left after the first few pivots.
    const Dense thin = random.matrix<double>(n, 3);
    const Dense low_rank = thin * with(Op::transpose, thin);
    EXPECT_LT(factor([&](Index i, Index j) { return low_rank(i, j); }).rcond(), 1e-14);

    // The elimination overflows in the first, and the pivots' reciprocals in the second.
    EXPECT_FALSE(factor([](Index i, Index j) { return i * j % 3 == 1 ? -1e308 : 1e308; }).ok());
    EXPECT_EQ(factor([](Index i, Index j) { return i == j ? 1e-310 : 0; }).info(), 1);

    for (const double bad : {NAN, INFINITY}) {
      const auto broken =
          factor([&](Index i, Index j) { return i == 37 && j == 20 ? bad : min_ij(i, j); });
      EXPECT_FALSE(broken.ok());
      EXPECT_TRUE(mentions(error_of<NumericalError>([&] { broken.inertia(); }), "not finite"));
    }
  }
}

TEST_F(LdlCalls, ServeTheCheckedSolver) {
  Random random(4);
  constexpr Index n = 80;
  for (const Context& context : typical_contexts()) {
    const Dense x = random.matrix<Complex>(n, 2);
    const auto report_for = [&](const Dense& a, const SolveOptions& options) {
      const Matrix<Complex> found(context, n, 2);
      SolveReport report = solve(distribute<Complex>(context, a, 8),
                                 distribute<Complex>(context, a * x, 8), found, options);
      EXPECT_LT(one_norm(gather(found) - x), 1e-9);
      return report;
    };
    const Dense saddle = patterned<Complex>(random, Pattern::zeros_first, n, Symmetry::hermitian);
    EXPECT_EQ(report_for(saddle, {.method = Method::ldl}).inertia, (Inertia{n / 2, n / 2, 0}));
    const Dense symmetric = patterned<Complex>(random, Pattern::dense, n, Symmetry::symmetric);
    EXPECT_FALSE(report_for(symmetric, {.method = Method::ldl}).inertia);
    const bool is_large = n >= 3 * runtime_of(context).tuning().least_ldl_order;
    for (const Dense& a : {saddle, symmetric})
      EXPECT_EQ(report_for(a, {}).method, is_large ? Method::ldl : Method::lu);
    EXPECT_TRUE(mentions(error_of<InvalidArgument>([&] {
                           report_for(random.matrix<Complex>(n, n), {.method = Method::ldl});
                         }),
                         "which is not symmetric, is not Hermitian"));
  }
}

}  // namespace
}  // namespace rubato::test
