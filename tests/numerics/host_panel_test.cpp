// Tests of the CPU's panel factorizations, which divide the rows among threads.
#include <gtest/gtest.h>

#include "fixtures/lapack.hpp"
#include "fixtures/solver_fixture.hpp"
#include "local/cpu/kernels.hpp"

namespace rubato::test {
namespace {

using local::Block;
using local::column_of;

/// Runs the operation `make(block)` on some threads, where the block holds A. Returns the block.
template <Scalar T, class Make>
Dense run_on_pool(const Dense& a, Make make, int threads = 3) {
  local::cpu::ThreadPool pool(threads);
  std::vector<T> entries(a.entries.size());
  std::ranges::transform(a.entries, entries.begin(), narrowed<T>);
  auto operation = make(column_of(std::span(entries)).shaped(a.rows, a.cols));
  std::vector<std::byte> scratch(local::cpu::scratch_bytes(local::Operation(operation), pool),
                                 std::byte{0xFF});
  operation.scratch = column_of(std::span(scratch));
  local::cpu::execute(operation, pool);
  return {a.rows, a.cols, {entries.begin(), entries.end()}};
}

/// Returns the test panels. Some have repeated or zero columns, whose rounding residues shrink into
/// the subnormal range.
template <Scalar T>
std::vector<Dense> panels() {
  const Dense random = Random(1).matrix<T>(1601, 139);
  const double tiny = std::numeric_limits<Real<T>>::min();
  return {random, Random(2).matrix<T>(520, 300), tabulate(800, 70, [](Index, Index) { return 1; }),
          rounded<T>(tabulate(801, 70, [&](Index i, Index j) {
            return j % 7 == 3 ? 0 : random(i, j / 2) * (j == 0 ? tiny / 64 : 1);
          }))};
}

template <class T>
using HostPanels = testing::Test;
TYPED_TEST_SUITE(HostPanels, Scalars, );

TYPED_TEST(HostPanels, LuIsStableAndHasLapacksPivots) {
  using T = TypeParam;
  const std::vector<Dense> matrices = panels<T>();
  for (const Dense& a : matrices) {
    std::vector<Index> pivots(a.cols);
    const Dense factors = run_on_pool<T>(a, [&](const Block& panel) {
      return local::Getrf{panel, column_of(std::span(pivots))};
    });
    EXPECT_LT(ratio<T>(product_of_lu(factors, pivots) - a, one_norm(a)), stable);
    if (sizeof(Real<T>) == 8 && &a != &matrices.back()) {
      EXPECT_EQ(pivots, lapack_lu<T>(a).pivots);
    }
  }
}

TYPED_TEST(HostPanels, QrIsStableAndOrthogonal) {
  using T = TypeParam;
  for (const Dense& a : panels<T>()) {
    std::vector<T> tau(a.cols);
    const Dense factors = run_on_pool<T>(a, [&](const Block& panel) {
      return local::Geqrf{panel, column_of(std::span(tau))};
    });
    const Dense q = q_of(factors, tau, a.cols);
    const Dense r = triangle(corner(factors, a.cols, a.cols), Uplo::upper);
    EXPECT_LT(ratio<T>(q * r - a, one_norm(a)), stable);
    EXPECT_LT(ratio<T>(with(Op::adjoint, q) * q - identity(a.cols, a.cols), 1, a.rows), stable);
  }
}

TYPED_TEST(HostPanels, QrOfATallPanelIsStableOnOneThread) {
  using T = TypeParam;
  const Dense a = Random(1).matrix<T>(2051, 37);
  std::vector<T> tau(a.cols);
  const auto qr = [&](const Block& panel) {
    return local::Geqrf{panel, column_of(std::span(tau))};
  };
  const Dense factors = run_on_pool<T>(a, qr, 1);
  const Dense r = triangle(corner(factors, a.cols, a.cols), Uplo::upper);
  EXPECT_LT(ratio<T>(q_of(factors, tau, a.cols) * r - a, one_norm(a)), stable);
}

TEST(TallProducts, AreExactForSmallIntegersOfAnyShape) {
  for (const auto& [k, m, n] : {std::array<Index, 3>{256, 1, 2}, {1031, 32, 7}, {70001, 4, 5}}) {
    const Dense a = tabulate(k, m + n, [](Index i, Index j) { return (i * (j + 3) + j) % 11 - 5; });
    std::vector<double> entries(a.entries.size());
    std::ranges::transform(a.entries, entries.begin(), narrowed<double>);
    const Block both = column_of(std::span(entries)).shaped(k, m + n);
    const Dense gram = with(Op::transpose, a) * a;
    for (const double beta : {0.0, -2.0}) {
      std::vector<double> c(m * n, beta == 0 ? std::nan("") : 1);
      local::cpu::run(local::Gemm{3, both.col_range(0, m).t(), both.col_range(m, m + n), beta,
                                  column_of(std::span(c)).shaped(m, n)});
      for (Index e = 0; e < m * n; ++e) EXPECT_EQ(c[e], 3 * gram(e % m, m + e / m).real() + beta);
    }
  }
}

TYPED_TEST(HostPanels, CarryANanToTheDiagonal) {
  using T = TypeParam;
  Dense a = Random(1).matrix<T>(800, 20);
  a(700, 5) = std::nan("");
  std::vector<Index> pivots(a.cols);
  std::vector<T> tau(a.cols);
  const auto lu = [&](const Block& panel) {
    return local::Getrf{panel, column_of(std::span(pivots))};
  };
  const auto qr = [&](const Block& panel) {
    return local::Geqrf{panel, column_of(std::span(tau))};
  };
  EXPECT_TRUE(std::isnan(std::abs(run_on_pool<T>(a, lu)(5, 5))));
  EXPECT_TRUE(std::isnan(std::abs(run_on_pool<T>(a, qr)(5, 5))));
}

TEST(ThreadPool, DividesTheCopiesAndSwapsOfAWholeLu) {
  const Context context(MPI_COMM_SELF, {.backend = Backend::cpu, .threads = 3});
  const Dense a = Random(1).matrix<double>(800, 800);
  const auto factored = lu(distribute<double>(context, a, 64).clone());
  EXPECT_EQ(factored.pivots(), lapack_lu<double>(a).pivots);
  const Dense product = product_of_lu(gather(factored.factors()), factored.pivots());
  EXPECT_LT(ratio<double>(product - a, one_norm(a)), stable);
}

TEST(ThreadPool, PassesOnOneWorkersFailureAndWorksAgain) {
  local::cpu::ThreadPool pool(3);
  const auto failing = [](const local::cpu::Worker& worker) {
    if (worker.index() == 2) throw std::domain_error("one worker");
    worker.barrier();
  };
  EXPECT_THROW(pool.run(3, failing), std::domain_error);
  std::atomic<int> passed = 0;
  pool.run(2, [&](const local::cpu::Worker& worker) {
    worker.barrier();
    ++passed;
  });
  EXPECT_EQ(passed, 2);
}

}  // namespace
}  // namespace rubato::test
