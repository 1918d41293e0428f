// Tests of the drop-in's choice between keeping a call and forwarding it.
#include <gtest/gtest.h>

#include "linking/blacs_fixture.hpp"

namespace rubato::test {
namespace {

class Forwarding : public testing::Test {
 protected:
  Forwarding() { setenv("RUBATO_FORWARD", "auto", 1); }
  ~Forwarding() override {
    for (const char* variable : {"RUBATO_FORWARD", "RUBATO_GPU_ORDER", "RUBATO_RETURN_FAILURES"})
      unsetenv(variable);
  }

  /// Returns a call in which A and B are m x n identities.
  Call call_of(int m, int n) const {
    const Operand a(grid, 'd', identity(m, n), {0, 0, 64, 64});
    return {.m = m, .n = n, .k = n, .a = a, .b = a, .c = a};
  }

  static void expect_path(Call& call, const std::string& routine, const std::string& path) {
    const std::string line = verbose_line(call, routine);
    EXPECT_EQ(line.find(' ' + path + " info=0 ") != std::string::npos, world_rank() == 0) << line;
  }

  const int rows = world_size() % 2 == 0 ? 2 : 1;
  const BlacsGrid grid{rows, world_size() / rows};
};

TEST_F(Forwarding, ForwardsSmallAndThinCalls) {
  Call small = call_of(280, 280);
  for (const char* routine : {"potrf", "potri", "sygst", "trsm", "gemm"})
    expect_path(small, routine, "forwarded");
  Call thin = call_of(1000, 4);
  expect_path(thin, "getrf", "forwarded");
}

TEST_F(Forwarding, KeepsALargeFactorization) {
  if (world_size() > 1) GTEST_SKIP() << "more ranks need a larger matrix";
  Call call = call_of(2000, 2000);
  expect_path(call, "potrf", "cpu");
}

TEST_F(Forwarding, KeepsAnSvdOnlyWithVectors) {
  if (world_size() > 1) GTEST_SKIP() << "more ranks need a larger matrix";
  Call call = call_of(750, 750);
  call.work_size = 1'500'000;
  call.work = {'d', call.work_size, 0};
  expect_path(call, "gesvd", "cpu");
  call.job = call.job_vt = 'N';
  expect_path(call, "gesvd", "forwarded");
}

TEST_F(Forwarding, ForwardsWhatOnlyAGpuWouldSpeedUp) {
  if (access("/dev/nvidiactl", F_OK) == 0) GTEST_SKIP() << "there is a GPU";
  setenv("RUBATO_GPU_ORDER", "10", 1);
  Call call = call_of(70, 70);
  for (const char* routine : {"potrf", "gemm"}) expect_path(call, routine, "forwarded");
}

TEST_F(Forwarding, ForwardsAProductThatRubatoRefuses) {
  if (world_size() == 1) GTEST_SKIP() << "needs 2 ranks";
  setenv("RUBATO_FORWARD", "never", 1);
  Call call = call_of(260, 260);
  call.alpha = world_rank() == 0 ? 2 : 2.001;
  expect_path(call, "gemm", "forwarded");
  EXPECT_LT(call.c.distance_to([](Index i, Index j) { return i == j ? 2 : 0; }), 0.002);
}

TEST_F(Forwarding, RefusesRanksThatDisagreeOnIt) {
  if (world_size() == 1) GTEST_SKIP() << "needs 2 ranks";
  setenv("RUBATO_RETURN_FAILURES", "1", 1);
  if (world_rank() == 1) setenv("RUBATO_FORWARD", "never", 1);
  Call call = call_of(8, 8);
  const std::string line = verbose_line(call, "potrf");
  EXPECT_EQ(line.find("disagree") != std::string::npos, world_rank() == 0) << line;
}

TEST_F(Forwarding, ForwardsALargeProductThatOneRankFindsTooSmallForAGpu) {
  if (world_size() != 4) GTEST_SKIP() << "one grid is enough for so large a product";
  if (world_rank() == 1) setenv("RUBATO_GPU_ORDER", "100000", 1);
  Call call = call_of(2100, 2100);
  expect_path(call, "gemm", "forwarded");
}

TEST_F(Forwarding, LeavesBUnchangedIfRIsSingular) {
  for (const auto& [m, n] : {std::pair{90, 70}, {70, 90}}) {
    Call call = call_of(m, n);
    call.nrhs = 3;
    call.b = {grid, 'd', tabulate(90, 3, min_ij), {0, 0, 64, 64}};
    call.a.assign([](Index i, Index j) { return i == j && i != 66 ? 1 : 0; });
    EXPECT_EQ(call.run_with_workspace(Library::drop_in, "gels"), 67);
    EXPECT_EQ(call.b.distance_to(min_ij), 0);

    const auto zero = [](Index, Index) { return 0; };
    call.a.assign(zero);
    EXPECT_EQ(call.run_with_workspace(Library::drop_in, "gels"), 0);
    EXPECT_EQ(call.b.distance_to(zero), 0);
  }
}

}  // namespace
}  // namespace rubato::test
