// Runs the kernel benchmarks' GPU paths on the checked back end, and tests that their checks reject
// wrong answers.
#include "bench/kernels/kernels.hpp"

#include <gtest/gtest.h>

#include <limits>

#include "api/arguments.hpp"
#include "bench/kernels/lapack.hpp"
#include "bench/kernels/lu_swaps.hpp"
#include "bench/kernels/row_pairs.hpp"
#include "bench/kernels/row_swaps.hpp"
#include "bench/kernels/swap_check.hpp"
#include "bench/kernels/variants.hpp"
#include "fixtures/checked_contexts.hpp"
#include "local/cpu/kernels.hpp"

namespace rubato::bench {
namespace {

using local::at;
using local::shape_only;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr Index order = 40;

const Request request = [] {
  Request small;
  small.sizes = {order};
  small.repeats = 2;
  small.inner_blocks = {12};
  return small;
}();

Context on_cpu() { return Context(MPI_COMM_WORLD, {.backend = Backend::cpu, .threads = 1}); }
Context on_gpu() { return test::checked_context(test::checked_gpu(), {.threads = 1}); }

Matrix<double> random_square(const Fixture& fixture, Index n, Index block) {
  Matrix<double> a(fixture.context(), {n, n, block, block}, fixture.working_memory());
  read_matrix(concat("gen:random:", n), a);
  return a;
}

using Damage = std::function<void(const Block& a, const Block& extra)>;

// Returns true if the benchmark accepts a variant that runs LAPACK and then damages its outputs.
bool passes(const FactorKernel& kernel, const Damage& damage) {
  Fixture fixture(request, on_cpu());
  const auto factor = [&](Lane& /*lane*/, const Block& a, const Block& extra) {
    kernel.lapack(a, extra);
    damage(a, extra);
  };
  compare_variants(fixture, kernel, {{"damaged", false, [&](Workspace&) { return factor; }}});
  try {
    fixture.report().finish();
    return true;
  } catch (const NumericalError&) {
    return false;
  }
}

const Block square = shape_only(Type::d, order, order);
const FactorKernel getrf{"getrf", Method::lu,    square,  shape_only(Type::index, order, 1),
                         {},      lapack::getrf, check_lu};
const FactorKernel potrf{"potrf", Method::cholesky, square,        shape_only(Type::index, 1, 1),
                         {},      lapack::potrf,    check_cholesky};
const FactorKernel geqrf{"geqrf", Method::qr,    square,     shape_only(Type::d, order, 1),
                         {},      lapack::geqrf, check_geqrf};
const FactorKernel geqrt{"geqrt", Method::qr,    square,     shape_only(Type::d, 12, order),
                         12,      lapack::geqrt, check_geqrt};

TEST(FactorChecks, FindOneWrongEntry) {
  for (const FactorKernel& kernel : {getrf, potrf, geqrf, geqrt}) {
    SCOPED_TRACE(kernel.name);
    EXPECT_TRUE(passes(kernel, [](const Block&, const Block&) {}));
    for (const double error : {1e-9, nan}) {
      for (const Index col : {Index{3}, order - 1}) {
        EXPECT_FALSE(passes(
            kernel, [&](const Block& a, const Block&) { at<double>(a, order - 1, col) += error; }));
      }
    }
  }
}

TEST(FactorChecks, FindAWrongSecondOutput) {
  for (const double error : {1e-9, nan}) {
    EXPECT_FALSE(passes(geqrf, [&](auto&, const Block& tau) { at<double>(tau, 5, 0) += error; }));
    EXPECT_FALSE(passes(geqrt, [&](auto&, const Block& t) { at<double>(t, 2, 17) += error; }));
  }
  for (const Index pivot : {Index{-1}, Index{1}, order + 1}) {
    EXPECT_FALSE(passes(getrf, [&](auto&, const Block& pivots) { *pivots.as<Index>() = pivot; }));
  }
  EXPECT_FALSE(passes(potrf, [](auto&, const Block& info) { *info.as<Index>() = 7; }));
}

// A = Q R holds as 6 = (1 - tau) 3 for tau = -1, but then Q = 2, which is not orthogonal.
TEST(FactorChecks, OrthogonalityIsApartFromTheResidual) {
  const Context context = on_cpu();
  KernelRunner host(context, false);
  double a = 6;
  double r = 3;
  double tau = -1;
  const Sample sample = check_geqrf(host.workspace(), {{&a, 1, 1}, {&r, 1, 1}, {&tau, 1, 1}});
  EXPECT_LT(sample.residual.value(), 1e-15);
  EXPECT_DOUBLE_EQ(sample.orthogonality.value(), 3);
}

TEST(SwapCheck, ReachesBothEdgesOfAWideMatrix) {
  const Fixture fixture(request, on_cpu());
  const Matrix<double> matrix = random_square(fixture, 600, 600);
  const Block a = api::view_of(matrix).local;
  KernelRunner runner(fixture.context(), false);
  const SwapCheck check(runner, a, request.repeats);
  const auto wrong_entries = [&](int round, Index col, double value) {
    const auto stray_write = [&](Lane& /*lane*/) { at<double>(a, 77, col) = value; };
    return check.run({{a}, stray_write, [](const auto&, Range) {}}, round).residual;
  };
  EXPECT_EQ(wrong_entries(1, 0, 9), 1);
  EXPECT_EQ(wrong_entries(2, 599, 9), 1);
  EXPECT_EQ(wrong_entries(2, 599, 9), 0) << "nothing has changed";
  EXPECT_EQ(wrong_entries(2, 599, nan), 1);
  EXPECT_EQ(wrong_entries(2, 599, nan), 1) << "NaN is wrong even if it was there before";
}

TEST(CheckedGpu, GeneratesTheSameMatrixAsTheHost) {
  const Context context = on_gpu();
  const std::string name = "gen:random:30x20";
  const Matrix<double> expected = read_matrix<double>(context, name);
  const Matrix<double> upright(context, 30, 20, Memory::device);
  const Matrix<double> flipped(context, 20, 30, Memory::device);
  for (const Matrix<double>& a : {upright, flipped.transposed()}) {
    read_matrix(name, a);
    const Matrix<double> found(context, 30, 20);
    copy(a, found);
    EXPECT_TRUE(std::equal(found.data(), found.data() + 30 * 20, expected.data()));
  }
}

TEST(CheckedGpu, RunsEveryVariantOfTheFactorKernels) {
  Fixture fixture(request, on_gpu());
  testing::internal::CaptureStdout();
  run_geqrt(fixture);
  run_panel(fixture);
  const std::string text = testing::internal::GetCapturedStdout();
  for (const char* variant : {" cpu ", " hybrid ", " host ", " device ", " lapack "}) {
    EXPECT_NE(text.find(variant), std::string::npos) << variant;
  }
  EXPECT_NO_THROW(fixture.report().finish());
}

TEST(CheckedGpu, ChecksOurSwapsAndThePeers) {
  const Fixture fixture(request, on_gpu());
  const Matrix<double> a = random_square(fixture, order, order);
  for (const Index skipped : {0, 1}) {
    const CublasSwaps stand_in = [&](local::Interchange op) {
      op.pivots = op.pivots.rows_from(skipped);
      op.first += skipped;
      KernelRunner(fixture.context(), true).time([&](Lane& lane) {
        for_each_row_pair(op, [&](auto& x, auto& y) { lane.submit(local::Swap{x, y}); });
      });
    };
    const auto cases = compare_row_swaps(fixture, api::view_of(a).local, stand_in);
    ASSERT_EQ(cases.size(), 8);
    for (const std::vector<Result>& results : cases) {
      SCOPED_TRACE(results[0].problem.case_name);
      EXPECT_EQ(results[0].residual(), 0);
      EXPECT_EQ(results[1].passed(), skipped == 0);
    }
  }
}

TEST(CheckedGpu, ReplaysTheSwapsOfAnLu) {
  const Fixture fixture(request, on_gpu());
  const Matrix<double> a = random_square(fixture, 2 * order, 12);
  const std::vector<Index> pivots = lu(a).pivots();
  EXPECT_EQ(time_lu_swaps(fixture, api::view_of(a), pivots).residual(), 0);
}

}  // namespace
}  // namespace rubato::bench
