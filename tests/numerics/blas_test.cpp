// Tests of the level-3 BLAS, on random shapes, layouts, memories and grids.
#include "fixtures/case.hpp"
#include "fixtures/structured.hpp"

namespace rubato::test {
namespace {

template <class T>
using Blas = Solvers;
TYPED_TEST_SUITE(Blas, Scalars, );

/// Returns the stored triangle of a Hermitian or symmetric matrix, with NaN in all that is unread.
Dense stored_half(Dense whole, Uplo uplo, Symmetry symmetry) {
  for (Index i = 0; i < whole.rows && symmetry == Symmetry::hermitian; ++i)
    whole(i, i).imag(std::nan(""));
  return with_unread_nans(whole, uplo);
}

/// Checks one triangle of a result, and that the other still holds its NaNs.
template <Scalar T>
void expect_triangle(const Dense& found, const Dense& expected, Uplo uplo, Diag diag, double size) {
  const Dense error = tabulate(found.rows, found.cols, [&](Index i, Index j) -> Complex {
    if (is_in(uplo, diag, i, j)) return found(i, j) - expected(i, j);
    return std::isnan(found(i, j).real()) ? 0 : HUGE_VAL;
  });
  EXPECT_LT(ratio<T>(error, size), stable);
}

template <Scalar T>
Dense random_triangle(Random& random, Index n, Uplo uplo, Diag diag = Diag::non_unit) {
  const Complex damping = 2 / std::sqrt(n + 64.0);
  return triangle(rounded<T>(damping * random.matrix<T>(n, n) + 2.0 * identity(n, n)), uplo, diag);
}

TYPED_TEST(Blas, GemmMatchesTheProduct) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const auto [m, n, k] =
        std::array{random_size(random), random_size(random), random_size(random)};
    const auto [op_a, op_b] = std::array{random.op(), random.op()};
    const Dense a = random.matrix<T>(m, k);
    const Dense b = random.matrix<T>(k, n);
    const Dense c = random.matrix<T>(m, n);
    const T alpha = narrowed<T>({1.5, -0.5});
    const T beta = narrowed<T>(random.one_of<Complex>({0, 1, {-0.25, 2}}));
    const Placed<T> left(context, random, with(op_a, a));
    const Placed<T> right(context, random, with(op_b, b));
    const Placed<T> result(context, random, beta == T(0) ? std::nan("") * c : c);
    gemm(op_a, op_b, alpha, *left, *right, beta, *result);
    const Dense expected = Complex(alpha) * (a * b) + Complex(beta) * c;
    EXPECT_LT(ratio<T>(gather(*result) - expected, one_norm(a) * one_norm(b) + one_norm(c)),
              stable);
  });
}

TYPED_TEST(Blas, HemmAndSymmReadOneTriangle) {
  using T = TypeParam;
  this->repeat(
      [](const Context& context, Random& random) {
        const auto [n, count] = std::array{random_size(random), random_size(random)};
        const Side side = random.one_of({Side::left, Side::right});
        const Uplo uplo = random_uplo(random);
        const Symmetry symmetry = random.one_of({Symmetry::hermitian, Symmetry::symmetric});
        const auto [alpha, beta] =
            std::array{random_coefficient<T>(random), random_coefficient<T>(random)};
        const Dense a = completed(random.matrix<T>(n, n), uplo, symmetry);
        const Dense b =
            side == Side::left ? random.matrix<T>(n, count) : random.matrix<T>(count, n);
        const Dense c = random.matrix<T>(b.rows, b.cols);
        const Placed<T> half(context, random, stored_half(a, uplo, symmetry), scale().block);
        const Placed<T> other(context, random, unless_zero(alpha, b));
        const Placed<T> result(context, random, unless_zero(beta, c));
        (symmetry == Symmetry::hermitian ? hemm<T> : symm<T>)(side, uplo, alpha, *half, *other,
                                                              beta, *result);
        const Dense expected =
            Complex(alpha) * (side == Side::left ? a * b : b * a) + Complex(beta) * c;
        EXPECT_LT(ratio<T>(gather(*result) - expected, one_norm(a) * one_norm(b) + one_norm(c)),
                  stable);
      },
      scale().rounds / 2);
}

TYPED_TEST(Blas, RankUpdatesWriteOneTriangle) {
  using T = TypeParam;
  this->repeat(
      [](const Context& context, Random& random) {
        // A very wide A has its own algorithm.
        const bool is_wide = random.chance(3);
        const Index n = is_wide ? random.between(1, 14) : random_size(random);
        const Index k = (is_wide ? 120 : 1) + random_size(random);
        const Uplo uplo = random_uplo(random);
        const Op op = random.op();
        const bool is_hermitian = random.chance(2);
        const bool has_b = random.chance(2);
        const Symmetry symmetry = is_hermitian ? Symmetry::hermitian : Symmetry::symmetric;
        const T alpha = is_hermitian && !has_b ? T(1.5) : narrowed<T>({1.5, -0.5});
        const T drawn = random_coefficient<T>(random);
        const T beta = is_hermitian ? T(std::real(drawn)) : drawn;
        const Dense a = random.matrix<T>(n, k);
        const Dense b = has_b ? random.matrix<T>(n, k) : a;
        const Dense c = completed(random.matrix<T>(n, n), uplo, symmetry);
        const Placed<T> x(context, random, with(op, a), scale().block);
        const Placed<T> y(context, random, with(op, b), scale().block);
        const Placed<T> result(context, random, stored_half(unless_zero(beta, c), uplo, symmetry),
                               scale().block);
        if (is_hermitian && has_b) her2k(uplo, op, alpha, *x, *y, std::real(beta), *result);
        if (is_hermitian && !has_b) herk(uplo, op, std::real(alpha), *x, std::real(beta), *result);
        if (!is_hermitian && has_b) syr2k(uplo, op, alpha, *x, *y, beta, *result);
        if (!is_hermitian && !has_b) syrk(uplo, op, alpha, *x, beta, *result);
        const Op star = is_hermitian ? Op::adjoint : Op::transpose;
        const Dense term = Complex(alpha) * (a * with(star, b));
        const Dense found = gather(*result);
        expect_triangle<T>(found, (has_b ? term + with(star, term) : term) + Complex(beta) * c,
                           uplo, Diag::non_unit, static_cast<double>(k) + one_norm(c));
        for (Index i = 0; i < n && is_hermitian; ++i) EXPECT_EQ(found(i, i).imag(), 0);
      },
      scale().rounds / 2);
}

TYPED_TEST(Blas, TrsmAndTrmmReadOneTriangle) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const auto [n, count] = std::array{random_size(random), random_size(random)};
    const Side side = random.one_of({Side::left, Side::right});
    const Uplo uplo = random_uplo(random);
    const Diag diag = random.one_of({Diag::unit, Diag::non_unit});
    const Op op = random.op();
    const T alpha = random_coefficient<T>(random);
    const Dense t = random_triangle<T>(random, n, uplo, diag);
    const Dense b = side == Side::left ? random.matrix<T>(n, count) : random.matrix<T>(count, n);
    const auto times_t = [&](const Dense& x) {
      return side == Side::left ? with(op, t) * x : x * with(op, t);
    };
    const Placed<T> a(context, random, with_unread_nans(t, uplo, diag), scale().block);
    const Placed<T> result(context, random, unless_zero(alpha, b), scale().block);
    trsm(side, uplo, op, diag, alpha, *a, *result);
    const Dense x = gather(*result);
    EXPECT_LT(ratio<T>(times_t(x) - Complex(alpha) * b, one_norm(t) * one_norm(x)), stable);
    trmm(side, uplo, op, diag, alpha, *a, *result);
    EXPECT_LT(ratio<T>(gather(*result) - Complex(alpha) * times_t(x), one_norm(t) * one_norm(x)),
              stable);
  });
}

TYPED_TEST(Blas, TrtriAndHegstWriteOneTriangle) {
  using T = TypeParam;
  this->repeat(
      [](const Context& context, Random& random) {
        const Index n = random_size(random);
        const Uplo uplo = random_uplo(random);
        const Diag diag = random.one_of({Diag::unit, Diag::non_unit});
        const Dense t = random_triangle<T>(random, n, uplo, diag);
        const Placed<T> inverse(context, random, with_unread_nans(t, uplo, diag), scale().block);
        EXPECT_EQ(trtri(uplo, diag, *inverse), 0);
        const Dense x = triangle(gather(*inverse), uplo, diag);
        expect_triangle<T>(gather(*inverse), x, uplo, diag, 1);
        EXPECT_LT(ratio<T>(x * t - identity(n, n), one_norm(t) * one_norm(x)), stable);

        const Pencil pencil =
            random.one_of({Pencil::a_and_b, Pencil::a_times_b, Pencil::b_times_a});
        const auto lower = [&](const Dense& stored) {
          return with(uplo == Uplo::lower ? Op::none : Op::adjoint, stored);
        };
        const Dense side = pencil == Pencil::a_and_b ? lower(x) : with(Op::adjoint, lower(t));
        const Dense a = completed(random.matrix<T>(n, n), uplo);
        const Placed<T> reduced(context, random, stored_half(a, uplo, Symmetry::hermitian));
        const Placed<T> factor(context, random, with_unread_nans(t, uplo), scale().block);
        hegst(pencil, uplo, *reduced, *factor);
        expect_triangle<T>(gather(*reduced), side * a * with(Op::adjoint, side), uplo,
                           Diag::non_unit, one_norm(a) * one_norm(side) * one_norm(side));
      },
      scale().rounds / 2);
}

using BlasCalls = Solvers;

TEST_F(BlasCalls, RefuseBadShapesOverlapsAndZeroPivots) {
  const Context context = typical_contexts().front();
  const Matrix<double> square(context, 6, 6);
  const Matrix<double> tall(context, 6, 4);
  EXPECT_THROW(herk(Uplo::lower, Op::adjoint, 1, tall, 0, square), InvalidArgument);
  EXPECT_THROW(herk(Uplo::lower, Op::none, 1, square, 0, square), InvalidArgument);
  EXPECT_THROW(hemm(Side::right, Uplo::lower, 1, square, tall, 0, tall.clone()), InvalidArgument);
  EXPECT_THROW(trmm(Side::right, Uplo::lower, Op::none, Diag::unit, 1, square, tall),
               InvalidArgument);
  EXPECT_THROW(hegst(Pencil::a_and_b, Uplo::lower, square, tall), InvalidArgument);
  shift_diagonal(square, std::vector<double>{2, 2, 2, 0, 2, 0});
  EXPECT_EQ(trtri(Uplo::upper, Diag::non_unit, square), 4);
  EXPECT_EQ(trace(square), 8);
}

}  // namespace
}  // namespace rubato::test
