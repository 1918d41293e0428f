// Tests of the GPU kernels that the shared tests are too small to reach.
#include "api/arguments.hpp"
#include "fixtures/lapack.hpp"
#include "fixtures/solver_fixture.hpp"

namespace rubato::test {
namespace {

template <class T>
using TallPanels = Solvers;
TYPED_TEST_SUITE(TallPanels, Scalars, );

/// Three heights give each width of the panel's leaves on many thread blocks. The next three give
/// those that a type has on one block, and the last two spill from the registers.
constexpr std::array<Index, 8> heights{9001, 30011, 60013, 201, 499, 1021, 70001, 150001};
constexpr Index wide = 77;

template <Scalar T>
LU<T> factored(const Dense& a) {
  const Context context = typical_contexts().front();
  return lu(distribute<T>(context, a, wide, Memory::device), {wide, PanelPlacement::device});
}

TYPED_TEST(TallPanels, LuMatchesLapack) {
  using T = TypeParam;
  for (const Index tall : heights) {
    SCOPED_TRACE(tall);
    const Dense a = Random(1).matrix<T>(tall, wide);
    const LU<T> result = factored<T>(a);
    const Dense error = product_of_lu(gather(result.factors()), result.pivots()) - a;
    EXPECT_LT(one_norm(error) / one_norm(a) / wide / epsilon<T>, stable);
    if (sizeof(Real<T>) == 8) {
      EXPECT_EQ(result.pivots(), lapack_lu<T>(a).pivots);
    }
  }
}

TYPED_TEST(TallPanels, LuDividesBySubnormalPivots) {
  using T = TypeParam;
  const Dense random = Random(1).matrix<T>(heights[0], wide);
  const Dense a = rounded<T>(tabulate(random.rows, wide, [&](Index i, Index j) {
    return random(i, j) * (j == 0 ? double{std::numeric_limits<Real<T>>::min()} / 64 : 1);
  }));
  const LU<T> result = factored<T>(a);
  const Dense error = product_of_lu(gather(result.factors()), result.pivots()) - a;
  EXPECT_LT(one_norm(error) / one_norm(a) / wide / epsilon<T>, stable);
}

TYPED_TEST(TallPanels, LuMeetsTiesZerosAndNaN) {
  using T = TypeParam;
  Dense a = tabulate(heights[1], wide, [](Index i, Index j) {
    return j == 40 ? 0 : min_ij(i, std::min(j, Index{40}));
  });
  const LU<T> singular = factored<T>(a);
  EXPECT_EQ(singular.info(), 41);
  EXPECT_EQ(singular.pivots(), lapack_lu<T>(a).pivots);
  EXPECT_EQ(one_norm(product_of_lu(gather(singular.factors()), singular.pivots()) - a), 0);

  a(20000, 5) = std::nan("");
  EXPECT_TRUE(std::isnan(one_norm(gather(factored<T>(a).factors()))));
}

template <class T>
using CholeskyTiles = Solvers;
TYPED_TEST_SUITE(CholeskyTiles, Scalars, );

template <Scalar T>
Cholesky<T> factored_in_one_block(const Dense& a, Uplo uplo) {
  const Dense stored = tabulate(a.rows, a.cols, [&](Index i, Index j) {
    return (uplo == Uplo::lower ? i >= j : i <= j) ? a(i, j) : std::nan("");
  });
  return cholesky(distribute<T>(typical_contexts().front(), stored, a.rows, Memory::device), uplo,
                  {a.rows, PanelPlacement::device});
}

TYPED_TEST(CholeskyTiles, UseOneTriangleOfAnyOrder) {
  using T = TypeParam;
  for (const Index n : {1, 7, 64, 65, 200, 333}) {
    for (const Uplo uplo : {Uplo::lower, Uplo::upper}) {
      SCOPED_TRACE(n);
      const Dense a = Random(1).positive_definite<T>(n);
      const Cholesky<T> result = factored_in_one_block<T>(a, uplo);
      ASSERT_EQ(result.info(), 0);
      const Dense stored = gather(result.factors());
      const Dense both = uplo == Uplo::lower ? stored : with(Op::adjoint, stored);
      const Dense l = triangle(both, Uplo::lower);
      EXPECT_LT(one_norm(l * with(Op::adjoint, l) - a) / one_norm(a) / epsilon<T>, stable);
      EXPECT_TRUE(n == 1 || std::isnan(both(n - 2, n - 1).real()));
    }
  }
}

TYPED_TEST(CholeskyTiles, ReportTheFirstBadPivot) {
  using T = TypeParam;
  for (const Index column : {0, 63, 64, 141, 199}) {
    for (const double pivot : {0.0, -1.0, std::nan("")}) {
      Dense a = Random(1).positive_definite<T>(200);
      a(column, column) = a(199, 199) = pivot;
      EXPECT_EQ(factored_in_one_block<T>(a, Uplo::lower).info(), column + 1);
    }
  }
}

using LargePanels = Solvers;

// The tags of the leaf's packets recur after 510 columns.
TEST_F(LargePanels, LuOutlastsTheTags) {
  const Dense a = Random(1).matrix<double>(1700, 1100);
  const Context context = typical_contexts().front();
  EXPECT_EQ(lu(distribute<double>(context, a, 600, Memory::device), {600}).pivots(),
            lapack_lu<double>(a).pivots);
}

// A candidate's packet cannot hold a position beyond 2^24.
TEST_F(LargePanels, LuFindsPivotsInAnyRow) {
  const Index m = 17'000'000 * typical_contexts().front().grid().rows;
  const Matrix<float> a(typical_contexts().front(), m, 3, Memory::device);
  a.fill([&](Index i, Index j) {
    return i == m - 1000 * (j + 1) ? 2.0F : i == 7 + j ? 1.0F : 0.0F;
  });
  EXPECT_EQ(lu(a).pivots(), (std::vector<Index>{m - 999, m - 1999, m - 2999}));
}

template <class T>
using OneVector = Solvers;
TYPED_TEST_SUITE(OneVector, Scalars, );

TYPED_TEST(OneVector, IsSolvedForWithAnyTriangle) {
  using T = TypeParam;
  const Context context = typical_contexts().front();
  Random random(1);
  for (const Index n : {129, 256, 777}) {
    const Dense a = rounded<T>(0.1 * random.matrix<T>(n, n) + identity(n, n));
    const Dense b = random.matrix<T>(n, 1);
    for (const Uplo uplo : {Uplo::lower, Uplo::upper}) {
      const auto placed = distribute<T>(
          context,
          tabulate(n, n,
                   [&](Index i, Index j) {
                     return i == j || (i > j) == (uplo == Uplo::lower) ? a(i, j) : std::nan("");
                   }),
          n, Memory::device);
      for (const Op op : {Op::none, Op::transpose, Op::adjoint}) {
        const Diag diag = random.one_of({Diag::unit, Diag::non_unit});
        const auto x = distribute<T>(context, b, n, Memory::device);
        trsm(Side::left, uplo, op, diag, placed, x);
        const Dense t = with(op, triangle(a, uplo, diag));
        EXPECT_LT(ratio<T>(t * gather(x) - b, one_norm(t) * one_norm(gather(x)), 1), 0.1);
      }
    }
  }
}

TYPED_TEST(OneVector, IsDividedBySubnormalDiagonals) {
  using T = TypeParam;
  const Context context = typical_contexts().front();
  constexpr Index n = 300;
  const double tiny = std::numeric_limits<Real<T>>::min() / 1024;
  const Dense ones = tabulate(n, 1, [](Index, Index) { return 1.0; });
  const auto x = distribute<T>(context, tiny * ones, n, Memory::device);
  trsm(Side::left, Uplo::lower, Op::none, Diag::non_unit,
       distribute<T>(context, tiny * identity(n, n), n, Memory::device), x);
  EXPECT_EQ(one_norm(gather(x) - ones), 0);
}

using EmulatedClock = Solvers;

TEST_F(EmulatedClock, ChangesNoFactor) {
  const Context context = typical_contexts().front();
  const Dense a = Random(1).matrix<double>(4 * scale().block, 4 * scale().block);
  for (const PanelPlacement panel : {PanelPlacement::device, PanelPlacement::host}) {
    const auto factors_at = [&](std::optional<double> fraction) {
      runtime_of(context).gpu().emulate_clock(fraction);
      const auto placed = distribute<double>(context, a, scale().block, Memory::device);
      return gather(qr(placed, {scale().block, panel}).factors());
    };
    const Dense slowed = factors_at(0.25);
    EXPECT_EQ(one_norm(slowed - factors_at(std::nullopt)), 0);
  }
}

using LargeProducts = Solvers;

TEST_F(LargeProducts, AreRightWhateverTheAlignment) {
  if (world_size() > 1) GTEST_SKIP() << "the shares would be too small";
  constexpr Index n = 2305;
  constexpr Index depth = 257;
  const Context context = typical_contexts().front();
  Random random(1);
  const Dense a = random.matrix<double>(n, depth);
  const Dense b = random.matrix<double>(depth, n);
  const Dense probe = random.matrix<double>(n, 1);
  const Dense expected = a * (b * probe);
  for (const Index offset : {0, 1}) {
    const auto place = [&](const Dense& values) {
      // The leading dimension is even at offset 0, and odd at offset 1.
      const Matrix<double> frame(context, values.rows + 1 + offset, values.cols, Memory::device);
      Matrix<double> part = frame.submatrix(offset, 0, values.rows, values.cols);
      part.fill([&](Index i, Index j) { return values(i, j).real(); });
      return part;
    };
    for (const Op op_a : {Op::none, Op::transpose}) {
      for (const Op op_b : {Op::none, Op::transpose}) {
        const Matrix<double> c = place({n, n, std::vector<Complex>(n * n, std::nan(""))});
        const Matrix<double> left = place(with(op_a, a));
        const Matrix<double> right = place(with(op_b, b));
        dist::GridExecutor& solo = runtime_of(context).solo(true);
        solo.panel_lane().gemm(1, api::view_of(left).with(op_a).local,
                               api::view_of(right).with(op_b).local, 0, api::view_of(c).local);
        solo.synchronize();
        EXPECT_LT(ratio<double>(gather(c) * probe - expected, one_norm(expected)), stable);
      }
    }
  }
}

}  // namespace
}  // namespace rubato::test
