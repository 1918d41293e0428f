// Tests, on each back end, of the local kernels that the factorizations cover only in part.
#include "api/access.hpp"
#include "fixtures/lapack.hpp"
#include "fixtures/solver_fixture.hpp"
#include "local/algorithms/row_swapper.hpp"
#include "local/algorithms/tile_qr.hpp"

namespace rubato::test {
namespace {

using local::Block;

/// Gives a test one rank's lane, and copies matrices to and from the back end's memory.
template <Scalar T>
class KernelRunner {
 public:
  explicit KernelRunner(const Context& context)
      : executor_(ready_executor(context)), workspace_(executor_.workspace()) {}

  local::Lane& lane() { return executor_.panel_lane(); }
  local::Workspace& workspace() { return workspace_; }

  Block place(const Dense& a, bool row_major = false) {
    if (row_major) return place(with(Op::transpose, a)).t();
    std::vector<T> entries(a.entries.size());
    std::ranges::transform(a.entries, entries.begin(), narrowed<T>);
    return place(entries).shaped(a.rows, a.cols);
  }

  template <class Element>
  Block place(const std::vector<Element>& values) {
    const Block placed = workspace_.on_device(local::type_of<Element>(), std::ssize(values));
    lane().copy(local::column_of(std::span(values)), placed);
    executor_.synchronize();
    return placed;
  }

  Dense fetch(const Block& a) {
    if (a.transposed) return with(Op::transpose, fetch(a.t()));
    std::vector<T> entries(a.size());
    lane().copy(a, local::column_of(std::span(entries)).shaped(a.rows, a.cols));
    executor_.synchronize();
    return {a.rows, a.cols, {entries.begin(), entries.end()}};
  }

 private:
  static dist::GridExecutor& ready_executor(const Context& context) {
    const bool on_gpu = context.backend() == Backend::cuda;
    if (on_gpu) runtime_of(context).start_all_gpus();
    return runtime_of(context).solo(on_gpu);
  }

  dist::GridExecutor& executor_;
  local::Workspace workspace_;
};

template <class T>
using Kernels = Solvers;
TYPED_TEST_SUITE(Kernels, Scalars, );

TYPED_TEST(Kernels, SmallSwapExchangesAnyTwoVectors) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const Index n = random.between(1, 600);
    Dense a = random.matrix<T>(3, n);
    Dense b = random.matrix<T>(n, 2);
    KernelRunner<T> runner(context);
    const Block x = runner.place(a, random.chance(2));
    const Block y = runner.place(b, random.chance(2));
    runner.lane().submit(local::Swap{x.row_range(1, 2), y.col_range(1, 2).t()});
    for (Index j = 0; j < n; ++j) std::swap(a(1, j), b(j, 1));
    EXPECT_EQ(runner.fetch(x).entries, a.entries);
    EXPECT_EQ(runner.fetch(y).entries, b.entries);
  });
}

TYPED_TEST(Kernels, SmallInterchangesAreThoseOfOneSwapAfterAnother) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const Index count = random.between(0, random.chance(3) ? 2500 : 40);
    const Index first = random.between(0, 5);
    const bool in_one = random.chance(2);
    const auto order = random.one_of({local::Order::forward, local::Order::backward});
    Dense a = random.matrix<T>(first + count + 9, random.between(1, 70));
    Dense other = random.matrix<T>(random.between(1, count + 1), a.cols);
    Dense& b = in_one ? a : other;
    std::vector<Index> pivots(count);
    for (Index& pivot : pivots) pivot = random.between(1, b.rows);

    KernelRunner<T> runner(context);
    const Block x = runner.place(a, random.chance(2));
    const Block y = in_one ? x : runner.place(b, random.chance(2));
    const Block list =
        random.chance(2) ? runner.place(pivots) : local::column_of(std::span(pivots));
    local::RowSwapper(runner.workspace()).run(runner.lane(), {x, y, list, first, order});
    for (Index turn = 0; turn < count; ++turn) {
      const Index i = order == local::Order::forward ? turn : count - 1 - turn;
      for (Index j = 0; j < a.cols; ++j) std::swap(a(first + i, j), b(pivots[i] - 1, j));
    }
    EXPECT_EQ(runner.fetch(x).entries, a.entries);
    EXPECT_EQ(runner.fetch(y).entries, b.entries);
  });
}

// The sizes lie below and above those that are summed in shares, and the last takes several pieces.
TYPED_TEST(Kernels, SumsOfAnyLengthReachEveryRank) {
  using T = TypeParam;
  const Context context(MPI_COMM_WORLD, {.backend = Backend::cpu, .grid = {{1, world_size()}}});
  dist::GridExecutor& executor = runtime_of(context).executor(runtime_of(context).grid(), false);
  const auto terms = [](Index count, int weight) {
    std::vector<T> values(count);
    for (Index i = 0; i < count; ++i) values[i] = static_cast<Real<T>>(weight * (i % 1009));
    return values;
  };
  for (const Index count : {5, 7001, (1 << 17) + 1}) {
    std::vector<T> values = terms(count, world_rank() + 1);
    executor.sum(executor.panel_lane(), dist::Line::row, local::column_of(std::span(values)));
    executor.synchronize();
    EXPECT_EQ(values, terms(count, world_size() * (world_size() + 1) / 2));
  }
}

TYPED_TEST(Kernels, SmallTileQrGivesTheBlockFactorsOfItsReflectors) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const auto [m, n] = std::array{random.between(1, 90), random.between(1, 60)};
    const Index inner = random.between(1, 24);
    const Dense a = random.matrix<T>(m, n);
    KernelRunner<T> runner(context);
    const Block tile = runner.place(a);
    const local::TileQr qr(runner.workspace(), random.chance(2), inner, {tile});
    const Block t = qr.shape_t(runner.place(Dense{inner, n}), tile);
    qr.factor(runner.lane(), tile, t);

    const Dense stored = runner.fetch(tile);
    const Dense blocks = runner.fetch(t);
    std::vector<T> tau;
    for (Index j = 0; j < t.cols; ++j) tau.push_back(narrowed<T>(blocks(j % inner, j)));
    const Dense r = triangle(stored, Uplo::upper);
    EXPECT_LT(ratio<T>(q_of(stored, tau) * r - a, one_norm(a)), stable);
    const Block product = runner.place(
        tabulate(m, n, [&](Index i, Index j) { return i < r.cols ? r(i, j) : std::nan(""); }));
    qr.multiply_by_q(runner.lane(), tile, t, product);
    EXPECT_LT(ratio<T>(runner.fetch(product) - a, one_norm(a)), stable);
  });
}

TYPED_TEST(Kernels, SmallTriangularSolvesAreStableAtEveryOrder) {
  using T = TypeParam;
  this->repeat([](const Context& context, Random& random) {
    const auto [n, count] = std::array{random.between(1, 4 * scale().block), random.between(1, 70)};
    const Uplo uplo = random.one_of({Uplo::lower, Uplo::upper});
    const Diag diag = random.one_of({Diag::unit, Diag::non_unit});
    const bool left = random.chance(2);
    const bool adjoint = random.chance(2);
    const Dense a = rounded<T>(0.2 * random.matrix<T>(n, n) + identity(n, n));
    const Dense b = random.matrix<T>(left ? n : count, left ? count : n);
    KernelRunner<T> runner(context);
    const Block solution = runner.place(b);
    runner.lane().trsm(left ? Side::left : Side::right, uplo, diag,
                       adjoint ? runner.place(with(Op::adjoint, a)).adjoint() : runner.place(a),
                       solution);
    const Dense t = triangle(a, uplo, diag);
    const Dense x = runner.fetch(solution);
    EXPECT_LT(ratio<T>((left ? t * x : x * t) - b, one_norm(t) * one_norm(x)), stable);
  });
}

}  // namespace
}  // namespace rubato::test
