// Tests of the drop-in against faults that users of other ScaLAPACK replacements have met.
#include <gtest/gtest.h>
#include <malloc.h>

#include "linking/blacs_fixture.hpp"
#include "support/handles.hpp"

namespace rubato::test {
namespace {

constexpr Library ours = Library::drop_in;

Complex one(Index /*i*/, Index /*j*/) { return 1; }

/// Returns a system with A(i, j) = min(i, j), whose solution is all ones.
Call system_of(const BlacsGrid& grid, int n, Index block, int nrhs = 1) {
  const Dense a = tabulate(n, n, min_ij);
  const Layout layout{0, 0, block, block, grid.rows - 1, grid.cols - 1};
  return {.m = n,
          .n = n,
          .nrhs = nrhs,
          .a = {grid, 'd', a, layout},
          .b = {grid, 'd', a * tabulate(n, nrhs, one), layout}};
}

void expect_solves(const BlacsGrid& grid, int n = 8, Index block = 2, int nrhs = 1) {
  if (!grid.is_member()) return;
  for (const char* routine : {"posv", "gesv", "gels"}) {
    Call call = system_of(grid, n, block, nrhs);
    EXPECT_EQ(call.run_with_workspace(ours, routine), 0);
    EXPECT_LT(call.b.distance_to(one), 1e-9) << routine;
  }
}

class DropIn : public testing::Test {
 protected:
  const int rows = world_size() % 2 == 0 ? 2 : 1;
  const BlacsGrid grid{rows, world_size() / rows};
};

TEST_F(DropIn, TakesRanksWithoutData) {
  for (const int n : {0, 1, 2}) {
    for (const int nrhs : {0, 1}) expect_solves(grid, n, 4, nrhs);
  }
}

TEST_F(DropIn, SolvesInMixedPrecisionOnlyIfAskedAndNeverFactorsSo) {
  constexpr int n = 260;
  for (const bool is_asked : {false, true}) {
    if (is_asked) setenv("RUBATO_PRECISION", "mixed", 1);
    const BlacsGrid fresh(grid.rows, grid.cols);
    for (const std::string routine : {"gesv", "posv", "getrf", "potrf"}) {
      Call call = system_of(fresh, n, 16);
      EXPECT_EQ(call.run(ours, routine), 0);
      const bool solves = routine.ends_with("sv");
      EXPECT_TRUE(!solves || call.b.distance_to(one) < 1e-9) << routine;
      call.b = system_of(fresh, n, 16).b;
      EXPECT_EQ(call.run(ours, routine[0] == 'g' ? "getrs" : "potrs"), 0);
      const double error = call.b.distance_to(one);
      EXPECT_TRUE(is_asked && solves && call.b.cols.local_size() > 0 ? std::isnan(error)
                                                                     : error < 1e-9)
          << routine;
    }
    Call singular = system_of(fresh, n, 16);
    singular.a.assign([](Index i, Index j) { return j == 99 ? 0 : min_ij(i, j); });
    EXPECT_EQ(singular.run(ours, "gesv"), 100);
  }
  unsetenv("RUBATO_PRECISION");
}

TEST_F(DropIn, FindsEigenvaluesWithScalapacksWorkspace) {
  constexpr int n = 23;
  for (const char type : {'s', 'd', 'c', 'z'}) {
    const Layout layout{0, 0, 4, 4, grid.rows - 1, 0};
    const Dense a = tabulate(n, n, [](Index i, Index j) { return i > j ? NAN : min_ij(i, j); });
    Call theirs{.type = type,
                .uplo = 'U',
                .n = n,
                .a = {grid, type, a, layout},
                .b = {grid, type, a, layout}};
    Call call = theirs;
    theirs.integer_work_size = theirs.real_work_size = -1;
    ASSERT_EQ(theirs.run(Library::scalapack, "syevd"), 0);
    ASSERT_EQ(call.run_with_workspace(ours, "syevd"), 0);
    EXPECT_EQ(call.work_size, static_cast<int>(theirs.work.get(0).real()));
    EXPECT_EQ(call.integer_work_size, theirs.integer_work[0]);
    EXPECT_EQ(call.real_work_size, std::max(static_cast<int>(theirs.real_work.get(0).real()), 0));
    const bool is_complex = type == 'c' || type == 'z';
    const double largest = call.tau.get(is_complex ? n / 2 : n - 1).real();
    EXPECT_NEAR(largest, 0.25 / std::pow(std::sin(std::acos(-1) / (4 * n + 2)), 2), 1e-3) << type;

    call.a.assign([](Index i, Index j) { return i == 3 && j == 9 ? NAN : 1; });
    EXPECT_EQ(call.run_with_workspace(ours, "syevd"), 1);
    --call.work_size;
    EXPECT_EQ(call.run(ours, "syevd"), -14);
  }
}

TEST_F(DropIn, WorksOnGridsThatAreNotTheWorld) {
  if (world_size() < 5) GTEST_SKIP() << "needs 5 ranks";
  {
    const BlacsGrid first(1, 2, {0, 1});
    const BlacsGrid reversed(2, 1, {3, 2});
    expect_solves(first, 30);
    expect_solves(reversed, 41);
  }
  expect_solves(BlacsGrid(2, 1, {0, 1}));
  expect_solves(grid);
  expect_solves(BlacsGrid(1, 3, {1, 2, 3}));
  expect_solves(BlacsGrid(2, 2, {4, 1, 3, 0}), 23);
}

TEST_F(DropIn, RefusesARankOutsideTheGridAlone) {
  const BlacsGrid single(1, 1);
  Call call{.m = 3, .n = 3, .a = system_of(grid, 3, 2).a};
  call.a.descriptor[1] = single.context;
  if (!single.is_member()) {
    EXPECT_EQ(call.run(ours, "potrf"), -602);
  }
}

TEST_F(DropIn, LeaksNothingOverManyGrids) {
  const auto solve = [&](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      const BlacsGrid fresh(grid.rows, grid.cols);
      EXPECT_EQ(system_of(fresh, 8, 2).run(ours, "gesv"), 0);
    }
  };
  solve(20);
  const int handle = next_handle();
  const std::size_t heap = mallinfo2().uordblks;
  solve(world_size() == 1 ? 4000 : 60);
  EXPECT_NEAR(next_handle(), handle, handle_drift);
  EXPECT_LT(mallinfo2().uordblks, heap + (256 << 10));
}

TEST_F(DropIn, GivesEveryRankTheInfo) {
  const auto info_of = [&](const char* routine, const Entry& change) {
    Call call = system_of(grid, 137, 32);
    call.a.assign([&](Index i, Index j) { return min_ij(i, j) + change(i, j); });
    return call.run_with_workspace(ours, routine);
  };
  const auto at_100 = [](double change) {
    return [=](Index i, Index j) { return i == 99 && j == 99 ? change : 0; };
  };
  const auto no_column_100 = [](Index i, Index j) { return j == 99 ? -min_ij(i, j) : 0; };
  for (const char* routine : {"potrf", "posv"}) {
    EXPECT_EQ(info_of(routine, at_100(-1)), 100);
    EXPECT_EQ(info_of(routine, at_100(NAN)), 100);
  }
  for (const char* routine : {"getrf", "gesv", "potri", "gels"})
    EXPECT_EQ(info_of(routine, no_column_100), 100) << routine;
  expect_solves(grid);

  Call singular = system_of(grid, 9, 2);
  singular.a.assign([](Index i, Index j) { return min_ij(i, std::min<Index>(j, 4)); });
  EXPECT_EQ(singular.run(ours, "getrf"), 6);
  EXPECT_EQ(singular.run_with_workspace(ours, "getri"), 6);
  EXPECT_EQ(singular.run(ours, "getrs"), 0);
}

TEST_F(DropIn, RefusesEverywhereWhatIsWrongOnOneRank) {
  const bool is_last = world_rank() == world_size() - 1;
  Call call = system_of(grid, 30, 2);
  if (is_last) call.a.descriptor.back() = 1;
  EXPECT_EQ(call.run(ours, "gesv"), -609);
  EXPECT_EQ(last_pxerbla_message(), "PDGESV 609");

  call = system_of(grid, 30, 2);
  call.work_size = is_last ? 1 : 10000;
  EXPECT_EQ(call.run(ours, "geqrf"), -9);
  if (world_size() > 1) {
    call.n = is_last ? 29 : 30;
    EXPECT_EQ(call.run(ours, "potrf"), -2);
  }
  EXPECT_EQ(call.a.distance_to(min_ij), 0);
}

/// Sets an environment variable on the last rank only.
class Setting {
 public:
  Setting(const char* variable, const char* value) : variable_(variable) {
    if (world_rank() == world_size() - 1) setenv(variable, value, 1);
  }
  Setting(const Setting&) = delete;
  ~Setting() { unsetenv(variable_); }

 private:
  const char* variable_;
};

TEST_F(DropIn, UsesScratchFilesWhenShortOfMemory) {
  if (world_size() > 1) GTEST_SKIP() << "once is enough";
  constexpr int n = 1200;
  // Only the larger cap leaves memory for a second matrix.
  for (const char* cap : {"13M", "19M"}) {
    const Setting short_of_memory("RUBATO_HOST_MEMORY", cap);
    const BlacsGrid fresh(1, 1);
    const auto result_of = [&](const char* first, const char* second, const Entry& entry) {
      Call call{.m = n, .n = n, .k = n, .a = {fresh, 'd', tabulate(n, n, entry), {0, 0, 48, 48}}};
      EXPECT_EQ(call.run_with_workspace(ours, first), 0);
      EXPECT_EQ(call.run_with_workspace(ours, second), 0);
      return call.a;
    };
    const auto inverse = [](Index i, Index j) {
      return i == j ? (i == n - 1 ? 1 : 2) : std::abs(i - j) == 1 ? -1 : 0;
    };
    EXPECT_LT(result_of("getrf", "getri", min_ij).distance_to(inverse), 1e-9);
    EXPECT_LT(result_of("potrf", "potri", min_ij).distance_to([&](Index i, Index j) {
      return i < j ? min_ij(i, j) : inverse(i, j);
    }),
              1e-9);
    const auto upper = [](Index i, Index j) { return i <= j ? 1 : 0; };
    EXPECT_EQ(result_of("geqrf", "orgqr", upper).distance_to([](Index i, Index j) {
      return i == j ? 1 : 0;
    }),
              0);
  }
}

TEST_F(DropIn, ReportsABadSettingAndThenGoesOn) {
  setenv("RUBATO_RETURN_FAILURES", "1", 1);
  for (const char* variable :
       {"RUBATO_THREADS", "RUBATO_GPU_ORDER", "RUBATO_PANEL", "RUBATO_FORWARD"}) {
    const BlacsGrid fresh(grid.rows, grid.cols);
    if (world_rank() == world_size() - 1) setenv(variable, "many", 1);
    Call call = system_of(fresh, 8, 2);
    testing::internal::CaptureStderr();
    EXPECT_EQ(call.run(ours, "getrf"), -9999);
    const std::string printed = testing::internal::GetCapturedStderr();
    EXPECT_EQ(printed.find(variable) != std::string::npos, world_rank() == 0) << printed;
    EXPECT_EQ(call.a.distance_to(min_ij), 0);
    unsetenv(variable);
    expect_solves(fresh);
  }

  const Setting short_of_memory("RUBATO_HOST_MEMORY", "1K");
  const BlacsGrid fresh(grid.rows, grid.cols);
  Call call = system_of(fresh, 300, 2);
  EXPECT_EQ(call.run(ours, "getrf"), -9999);
  EXPECT_EQ(call.a.distance_to(min_ij), 0);
  unsetenv("RUBATO_RETURN_FAILURES");
}

TEST_F(DropIn, KeepsLapacksPivots) {
  Call call = system_of(grid, 8, 2);
  call.a.assign([](Index i, Index j) { return i + j == 7 ? 1 : 0; });
  EXPECT_EQ(call.run(ours, "getrf"), 0);
  constexpr std::array expected{8, 7, 6, 5, 5, 6, 7, 8};
  for (Index i = 0; i < call.a.rows.local_size(); ++i)
    EXPECT_EQ(call.pivots[i], expected[call.a.rows.global(i)]);
}

TEST_F(DropIn, TellsTransposeFromConjugate) {
  const Complex i(0, 1);
  for (const char trans : {'T', 'C'}) {
    Call call{.type = 'z', .trans = trans, .m = 2, .n = 2, .nrhs = 1};
    call.a = {grid, 'z', {2, 2, {1, 0, i, 1}}, {}};
    call.b = {grid, 'z', {2, 1, {1, 0}}, {}};
    EXPECT_EQ(call.run(ours, "getrf"), 0);
    EXPECT_EQ(call.run(ours, "getrs"), 0);
    EXPECT_EQ(call.b.distance_to([&](Index row, Index) {
      return row == 0 ? 1 : trans == 'T' ? -i : i;
    }),
              0);
  }
}

TEST_F(DropIn, TakesAnyBlockSize) {
  for (const Index block : {1, 7, 64, 1000, 2000}) {
    Call call = system_of(grid, 1000, block);
    EXPECT_EQ(call.run(ours, "potrf"), 0);
    EXPECT_EQ(call.a.distance_to([](Index i, Index j) { return i < j ? min_ij(i, j) : 1; }), 0);
  }
}

TEST_F(DropIn, RoundsAFloatQueryUp) {
  const BlacsGrid single(1, 1, {world_size() - 1});
  if (!single.is_member()) return;
  Call call{.type = 's', .m = (1 << 24) - 1, .n = 1};
  call.a.descriptor = {1, single.context, call.m, 1, 1, 1, 0, 0, call.m};
  EXPECT_EQ(call.run(ours, "geqrf"), 0);
  EXPECT_EQ(call.work.get(0), Complex((1 << 24) + 2));
}

TEST_F(DropIn, SolvesLeastSquaresAtTheEndsOfTheRange) {
  for (const double size : {1e-305, 1e305}) {
    Call call = system_of(grid, 9, 2);
    call.a.assign([&](Index i, Index j) { return size * min_ij(i, j); });
    call.b.assign([&](Index i, Index) { return size * min_ij(i, 8); });
    EXPECT_EQ(call.run_with_workspace(ours, "gels"), 0);
    EXPECT_LT(call.b.distance_to([](Index i, Index) { return i == 8 ? 1 : 0; }), 1e-12);
  }
}

}  // namespace
}  // namespace rubato::test
