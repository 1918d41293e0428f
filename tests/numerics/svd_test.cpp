// Tests of the singular value decomposition and the polar decomposition.
#include "fixtures/case.hpp"

namespace rubato::test {
namespace {

/// Returns H1 H2 H3 A, for random reflectors of the type's field.
template <Scalar T>
Dense reflected(Random& random, Dense a) {
  for (int k = 0; k < 3; ++k) {
    const Dense v = random.matrix<T>(a.rows, 1);
    const Dense v_adjoint = with(Op::adjoint, v);
    a = a - (2.0 / (v_adjoint * v)(0, 0)) * (v * (v_adjoint * a));
  }
  return a;
}

Dense diagonal_of(Index m, Index n, const std::vector<double>& values) {
  return tabulate(m, n, [&](Index i, Index j) { return i == j ? values[i] : 0; });
}

template <Scalar T>
void expect_orthonormal(const Dense& q) {
  EXPECT_LT(ratio<T>(with(Op::adjoint, q) * q - identity(q.cols, q.cols), 1, q.rows), stable);
}

template <Scalar T>
std::vector<double> expect_decomposed(const Context& context, Random& random, const Dense& a) {
  const Index k = std::min(a.rows, a.cols);
  const Placed<T> placed(context, random, a);
  const Placed<T> u(context, random, {a.rows, k});
  const Placed<T> v(context, random, {a.cols, k});
  std::vector<double> values = svd(*placed, *u, *v);
  EXPECT_EQ(std::ssize(values), k);
  EXPECT_TRUE(std::ranges::is_sorted(values, std::greater()));
  const Dense product = gather(*u) * diagonal_of(k, k, values) * with(Op::adjoint, gather(*v));
  EXPECT_LT(ratio<T>(product - a, one_norm(a)), stable);
  expect_orthonormal<T>(gather(*u));
  expect_orthonormal<T>(gather(*v));
  EXPECT_EQ(one_norm(gather(*placed) - a), 0);
  return values;
}

template <class T>
using Svd = Solvers;
TYPED_TEST_SUITE(Svd, Scalars, );

TYPED_TEST(Svd, SmallMatricesOfAnyShapeAreDecomposed) {
  using T = TypeParam;
  this->repeat(
      [](const Context& context, Random& random) {
        const Dense a = random.matrix<T>(random_size(random), random_size(random));
        const std::vector<double> values = expect_decomposed<T>(context, random, a);
        const Matrix<T> again = distribute<T>(context, a, scale().block);
        EXPECT_EQ(singular_values(again), values);
        const Placed<T> u(context, random, {a.rows, std::ssize(values)});
        EXPECT_EQ(svd(again, &*u, nullptr), values);
        expect_orthonormal<T>(gather(*u));
      },
      scale().rounds / 4);
}

TYPED_TEST(Svd, HardSpectraAreFoundToTheRoundingErrorOfTheNorm) {
  using T = TypeParam;
  const auto spectra = std::to_array<double (*)(double)>({
      [](double) { return 1.0; },
      [](double) { return 0.0; },
      [](double t) { return std::pow(1e-3, t); },
      [](double t) { return std::pow(1e-8, t); },
      [](double t) { return std::pow(1e-16, t); },
      [](double t) { return t < 0.3 ? 1 - t : 0; },
      [](double t) { return t == 0 ? 1 : 1e-16; },
      // These clusters lie on both sides of where a pass ends.
      [](double t) { return t == 0 ? 1 : 0.25 + (0.5 - t) * 1e-15; },
      [](double t) {
        return t < 0.2 ? 1 : t < 0.5 ? 0.26 : t < 0.8 ? 0.24 : 0x1p-6;
      },
  });
  Random random(1);
  const std::vector<Context> contexts = typical_contexts();
  for (std::size_t turn = 0; const auto spectrum : spectra) {
    const Index k = scale().size;
    const Index extra = random.between(0, 2) * 7;
    const auto [m, n] = random.chance(2) ? std::pair(k + extra, k) : std::pair(k, k + extra);
    std::vector<double> exact;
    const double size = random.one_of({1.0, 0x1p60, 0x1p-40});
    for (Index i = 0; i < k; ++i)
      exact.push_back(size * spectrum(static_cast<double>(i) / static_cast<double>(k - 1)));
    const Dense right = with(Op::adjoint, reflected<T>(random, diagonal_of(n, m, exact)));
    const std::vector<double> values = expect_decomposed<T>(
        contexts[turn++ % contexts.size()], random, rounded<T>(reflected<T>(random, right)));
    for (Index i = 0; i < k; ++i)
      EXPECT_LE(std::abs(values[i] - exact[i]), 30 * epsilon<T> * exact[0]) << turn << ' ' << i;
  }
}

TYPED_TEST(Svd, ThePolarFactorsAreUnitaryAndSemidefinite) {
  using T = TypeParam;
  this->repeat(
      [](const Context& context, Random& random) {
        const Index m = random.between(1, scale().size);
        const Index n = random.between(1, scale().size);
        const Index rank = random.between(1, std::min(m, n));
        const Dense a = rounded<T>(random.matrix<T>(m, rank) * random.matrix<T>(rank, n));
        const Placed<T> w(context, random, a);
        const Placed<T> h(context, random, {n, n});
        const double norm = polar(*w, *w, *h).front();
        EXPECT_LT(ratio<T>(gather(*w) * gather(*h) - a, one_norm(a)), stable);
        expect_orthonormal<T>(with(m < n ? Op::adjoint : Op::none, gather(*w)));
        EXPECT_GT(eigenvalues(*h).values.front(), -30 * epsilon<T> * norm);
      },
      scale().rounds / 4);
}

using SvdCalls = Solvers;

TEST_F(SvdCalls, AreRefusedForBadInputAndTheOutputsStay) {
  for (const Context& context : typical_contexts()) {
    const auto u = distribute<double>(context, identity(9, 4), 3);
    const auto v = distribute<double>(context, identity(4, 4), 3);
    const auto with_corner = [&](double entry) {
      return distribute<double>(
          context, tabulate(9, 4, [&](Index i, Index) { return i > 6 ? entry : 1; }), 2);
    };
    EXPECT_TRUE(mentions(error_of<InvalidArgument>([&] { svd(with_corner(NAN), u, v); }), "NaN"));
    EXPECT_TRUE(
        mentions(error_of<NumericalError>([&] { svd(with_corner(1e308), u, v); }), "overflow"));
    EXPECT_TRUE(mentions(error_of<InvalidArgument>([&] { svd(with_corner(1), v, u); }),
                         "U is 4 x 4, and must be 9 x 4"));
    EXPECT_EQ(one_norm(gather(u) - identity(9, 4)), 0);
  }
}

}  // namespace
}  // namespace rubato::test
