// Tests of inverses, including those from factors that another program computed.
#include "fixtures/case.hpp"
#include "fixtures/lapack.hpp"
#include "fixtures/structured.hpp"

namespace rubato::test {
namespace {

template <class T>
using Inverses = Solvers;
TYPED_TEST_SUITE(Inverses, Scalars, );

template <Scalar T>
void expect_inverse(const Dense& x, const Dense& a, double most = stable) {
  EXPECT_LT(ratio<T>(x * a - identity(a.rows, a.rows), one_norm(a) * one_norm(x)), most);
}

TYPED_TEST(Inverses, SmallOnesAreRightInAnyLayout) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const Index n = random_size(random);
    const FactorOptions options = random_options(context, random);
    const Dense general = random.matrix<T>(n, n);
    const Placed<T> placed(context, random, general, options.block);
    lu(*placed, options).invert();
    expect_inverse<T>(gather(*placed), general);

    const Uplo uplo = random.one_of({Uplo::lower, Uplo::upper});
    const Dense a = random.positive_definite<T>(n);
    const Dense other =
        triangle(random.matrix<T>(n, n), local::opposite(uplo), Diag::unit) - identity(n, n);
    const Placed<T> half(context, random, triangle(a, uplo) + other, options.block);
    cholesky(*half, uplo, options).invert();
    const Dense stored = gather(*half);
    expect_inverse<T>(completed(stored, uplo), a);
    EXPECT_EQ(one_norm(stored - triangle(stored, uplo) - other), 0);
    for (Index i = 0; i < n; ++i) EXPECT_EQ(stored(i, i).imag(), 0);
  });
}

using Inverse = Solvers;

TEST_F(Inverse, OfAKernelMatrixIsAsGoodAsLapacks) {
  const Index n = 3 * scale().fast_block / 2;
  const Dense a = tabulate(n, n, [&](Index i, Index j) {
    return std::exp(-std::pow(5.0 * static_cast<double>(i - j) / n, 2)) + (i == j ? 1e-10 : 0);
  });
  for (const Context& context : typical_contexts()) {
    const auto x = distribute<double>(context, a, scale().block);
    cholesky(x).invert();
    expect_inverse<double>(completed(gather(x), Uplo::lower), a, 0.1);
  }
}

TEST_F(Inverse, WorksOutOfCore) {
  const Index n = 2 * scale().size;
  Random random(1);
  const Dense a = random.positive_definite<double>(n);
  for (const Context& context : typical_contexts()) {
    for (const Method method : {Method::cholesky, Method::lu}) {
      const auto x = distribute<double>(context, a, scale().block, Memory::scratch);
      const Footprint needs = plan(method, x).needs;
      {
        const bool on_cpu = context.backend() == Backend::cpu;
        const Cap cap(context, (on_cpu ? needs.host_bytes : needs.device_bytes) - 1);
        if (method == Method::lu) lu(x).invert();
        if (method == Method::cholesky) cholesky(x).invert();
      }
      expect_inverse<double>(completed(gather(x), Uplo::lower), a);
    }
  }
}

TEST_F(Inverse, LeavesNothingToSolveWithAndRefusesASingularMatrix) {
  const Context context = typical_contexts().front();
  const auto b = distribute<double>(context, identity(9, 1), 2);
  const auto factors = lu(distribute<double>(context, tabulate(9, 9, min_ij), 2));
  factors.invert();
  EXPECT_THROW(factors.solve(b), InvalidArgument);
  EXPECT_THROW(factors.invert(), InvalidArgument);
  EXPECT_THROW(factors.rcond(), InvalidArgument);
  EXPECT_THROW(factors.log_abs_det(), InvalidArgument);
  EXPECT_THROW(lu(Matrix<double>(context, 9, 9)).invert(), NumericalError);
  EXPECT_THROW(lu(b).invert(), InvalidArgument);
}

TEST_F(Inverse, TakesAnUncheckedFactorWithANegativeDiagonal) {
  const Context context = typical_contexts().front();
  const Dense a = Random(1).matrix<double>(30, 9);
  const auto stored = distribute<double>(context, a, 4);
  qr(stored);
  const Matrix<double> r = stored.submatrix(0, 0, 9, 9);
  ASSERT_FALSE(Cholesky<double>::from_factors(r, Uplo::upper).ok());
  Cholesky<double>::from_factors(r, Uplo::upper, {.checks_diagonal = false}).invert();
  expect_inverse<double>(completed(gather(r), Uplo::upper), with(Op::adjoint, a) * a);
}

}  // namespace
}  // namespace rubato::test
