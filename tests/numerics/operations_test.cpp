// Tests of copies, norms and the other operations on entries, on random shapes, layouts and grids.
#include <numeric>

#include "fixtures/structured.hpp"

namespace rubato::test {
namespace {

template <class T>
using Operations = Solvers;
TYPED_TEST_SUITE(Operations, Scalars, );

TYPED_TEST(Operations, CopyMovesEveryEntryExactly) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const Index m = random_size(random);
    const Dense a = random.matrix<T>(m, random_size(random));
    const Op op = random.op();
    const Dense expected = with(op, a);
    const Placed<T> from(context, random, a);
    const Placed<T> to(context, random, {expected.rows, expected.cols});
    copy(*from, *to, op);
    EXPECT_EQ(one_norm(gather(*to) - expected), 0);
  });
}

TYPED_TEST(Operations, NormsMatchTheirDefinitions) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const Index m = random_size(random);
    const Dense unscaled = random.matrix<T>(m, random_size(random));
    double most = 0;
    double squares = 0;
    for (const Complex entry : unscaled.entries) {
      most = std::max(most, std::abs(entry));
      squares += std::norm(entry);
    }
    // The squares of these entries are out of range.
    const int exponent = std::numeric_limits<Real<T>>::max_exponent * 2 / 3;
    const double scale = std::ldexp(1, random.one_of({-exponent, 0, exponent}));
    const Placed<T> a(context, random, scale * unscaled);
    for (const auto& [kind, expected] :
         {std::pair{Norm::one, one_norm(unscaled)}, std::pair{Norm::max, most},
          std::pair{Norm::infinity, one_norm(with(Op::transpose, unscaled))},
          std::pair{Norm::frobenius, std::sqrt(squares)}}) {
      EXPECT_NEAR(norm(kind, *a) / scale, expected, 100 * epsilon<T> * expected);
    }
  });
}

TYPED_TEST(Operations, NormsFindTheLargestOfManySums) {
  // The ranks add up their sums a few thousand at a time.
  const Context context = typical_contexts().front();
  for (const Index peak : {0, 4096, 9999}) {
    const Dense a = tabulate(5, 10000, [&](Index, Index j) { return j == peak ? 3 : 2; });
    EXPECT_EQ(norm(Norm::one, distribute<TypeParam>(context, a, 3)), 15);
  }
}

TYPED_TEST(Operations, NormsHoldAtBothEndsOfTheRange) {
  using T = TypeParam;
  using Limits = std::numeric_limits<Real<T>>;
  const Complex five = is_complex<T> ? Complex(3, -4) : -5;
  for (const Context& context : typical_contexts()) {
    for (const double unit : {double{Limits::max()} / 8, double{Limits::min()}}) {
      const Matrix<T> a = distribute<T>(context, (unit * five) * identity(3, 3), 2);
      for (const Norm kind : {Norm::max, Norm::one})
        EXPECT_NEAR(norm(kind, a) / unit, 5, 20 * epsilon<T>);
    }
  }
}

TYPED_TEST(Operations, NormsShowANaN) {
  using T = TypeParam;
  Random random(1);
  Dense values = random.matrix<T>(40, 50);
  values(17, 23) = std::nan("");
  const Placed<T> a(random_context(random), random, values);
  for (const Norm kind : {Norm::one, Norm::infinity, Norm::frobenius, Norm::max}) {
    EXPECT_TRUE(std::isnan(norm(kind, *a)));
  }
}

TYPED_TEST(Operations, SumsAndDotProductsMatchTheirDefinitions) {
  using T = TypeParam;
  this->repeat(
      [](const Context& context, Random& random) {
        const auto [m, n] = std::array{random_size(random), random_size(random)};
        const Dense a = random.matrix<T>(m, n);
        const Dense b = random.matrix<T>(m, n);
        const Op op = random.op();
        const auto [alpha, beta] =
            std::array{random_coefficient<T>(random), random_coefficient<T>(random)};
        const Placed<T> term(context, random, unless_zero(alpha, with(op, a)), scale().block);
        const Placed<T> sum(context, random, unless_zero(beta, b), scale().block);
        add(op, alpha, *term, beta, *sum);
        rubato::scale(-2, *sum);
        const Dense expected = -2.0 * (Complex(alpha) * a + Complex(beta) * b);
        EXPECT_LT(ratio<T>(gather(*sum) - expected, 1), stable);

        const Placed<T> other(context, random, a);
        const Dense gram = with(Op::adjoint, a) * a;
        const Dense products = with(Op::adjoint, a) * expected;
        const std::vector<double> norms = column_norms(*other);
        ASSERT_EQ(std::ssize(norms), n);
        Complex total = 0;
        for (Index j = 0; j < n; ++j) {
          total += products(j, j);
          EXPECT_NEAR(norms[j], std::sqrt(gram(j, j).real()), stable * m * epsilon<T>);
        }
        EXPECT_LE(std::abs(Complex(dot(*other, *sum)) - total), stable * m * n * epsilon<T>);
      },
      scale().rounds / 2);
}

TYPED_TEST(Operations, DiagonalsAndTrianglesChangeNothingElse) {
  using T = TypeParam;
  this->repeat(
      [](const Context& context, Random& random) {
        const auto [m, n] = std::array{random_size(random), random_size(random)};
        const Index order = std::min(m, n);
        const Dense a = random.matrix<T>(m, n);
        const Placed<T> placed(context, random, a);
        std::vector<T> shifts(order);
        for (Index i = 0; i < order; ++i) shifts[i] = T(1) - narrowed<T>(a(i, i));
        shift_diagonal(*placed, shifts);
        shift_diagonal(*placed, 2);
        for (const T entry : diagonal(*placed)) EXPECT_LT(std::abs(entry - T(3)), 4 * epsilon<T>);
        EXPECT_LE(std::abs(Complex(trace(*placed)) - 3.0 * order), 8 * order * epsilon<T>);

        const Uplo uplo = random_uplo(random);
        const Dense kept = triangle(gather(*placed), uplo);
        keep_triangle(uplo, *placed);
        EXPECT_EQ(one_norm(gather(*placed) - kept), 0);

        const Symmetry symmetry = random.one_of({Symmetry::hermitian, Symmetry::symmetric});
        const Dense whole = completed(corner(a, order, order), uplo, symmetry);
        const Placed<T> half(context, random, with_unread_nans(whole, uplo));
        mirror(uplo, *half, symmetry);
        EXPECT_EQ(one_norm(gather(*half) - whole), 0);
      },
      scale().rounds / 2);
}

TYPED_TEST(Operations, ScatterAndGatherUseOneRanksArray) {
  using T = TypeParam;
  Random random(2);
  const Context context = random_context(random);
  const int root = context.size() - 1;
  const Index ld = 12;
  std::vector<T> array(context.rank() == root ? ld * 7 : 0);
  std::iota(reinterpret_cast<Real<T>*>(array.data()),
            reinterpret_cast<Real<T>*>(array.data() + array.size()), 0);
  const Placed<T> a(context, random, {10, 7});
  scatter(*a, root, array.data(), ld);
  EXPECT_EQ(gather(*a)(9, 6).real(), (9 + 6 * ld) * (is_complex<T> ? 2 : 1));
  std::vector<T> back = array;
  for (Index k = 0; k < std::ssize(back); ++k) back[k] = k % ld < 10 ? T(-1) : back[k];
  rubato::gather(*a, root, back.data(), ld);
  EXPECT_EQ(back, array);
  EXPECT_THROW(scatter(*a, context.size(), array.data(), ld), InvalidArgument);
  EXPECT_THROW(scatter(*a, root, array.data(), 9), InvalidArgument);
}

TYPED_TEST(Operations, EveryMethodGivesTheSignOfTheDeterminant) {
  using T = TypeParam;
  Random random(3);
  const Context context = random_context(random);
  // Reversing the 22 rows of a triangle takes 11 interchanges.
  const Dense t = triangle(random.matrix<T>(22, 22), Uplo::upper);
  const Dense a =
      tabulate(22, 22, [&](Index i, Index j) { return t(21 - i, j) * (i + j == 21 ? 1 : 0.01); });
  Complex sign = -1;
  for (Index i = 0; i < 22; ++i) sign *= t(i, i) / std::abs(t(i, i));
  const auto fresh = [&] { return distribute<T>(context, a, 4); };
  for (const T found : {lu(fresh()).det_sign(), qr(fresh()).det_sign(), qrcp(fresh()).det_sign()})
    EXPECT_LT(std::abs(Complex(found) - sign), 1e-3);
  EXPECT_EQ(lu(Matrix<T>(context, 3, 3)).det_sign(), T(0));
  EXPECT_EQ(cholesky(distribute<T>(context, tabulate(5, 5, min_ij), 2)).det_sign(), T(1));
}

}  // namespace
}  // namespace rubato::test
