// Tests the benchmark's derived figures, and that its checks reject wrong answers.
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "bench/report/report.hpp"
#include "bench/routines/routine.hpp"
#include "bench/routines/rubato_implementation.hpp"
#include "common/grids.hpp"

namespace rubato::bench {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr Index order = 60;

// Gives wrong answers, by perturbing the last entry of its input.
class PerturbedImplementation : public RubatoImplementation<double> {
 public:
  Cholesky<double> cholesky(const Matrix<double>& a, Uplo uplo, Stopwatch& watch) override {
    return RubatoImplementation::cholesky(perturbed(a), uplo, watch);
  }
  LU<double> lu(const Matrix<double>& a, Stopwatch& watch) override {
    return RubatoImplementation::lu(perturbed(a), watch);
  }
  QR<double> qr(const Matrix<double>& a, Stopwatch& watch) override {
    return RubatoImplementation::qr(perturbed(a), watch);
  }
  Matrix<double> least_squares(const Matrix<double>& a, const Matrix<double>& b,
                               Stopwatch& watch) override {
    return RubatoImplementation::least_squares(perturbed(a), b, watch);
  }
  void gemm(const Matrix<double>& a, const Matrix<double>& b, const Matrix<double>& c,
            Stopwatch& watch) override {
    RubatoImplementation::gemm(perturbed(a.clone()), b, c, watch);
  }
  void hemm(const Matrix<double>& a, Uplo uplo, const Matrix<double>& b, const Matrix<double>& c,
            Stopwatch& watch) override {
    RubatoImplementation::hemm(perturbed(a), uplo, b, c, watch);
  }
  void herk(const Matrix<double>& b, Uplo uplo, const Matrix<double>& c,
            Stopwatch& watch) override {
    RubatoImplementation::herk(perturbed(b.clone()), uplo, c, watch);
  }
  void trmm(const Matrix<double>& a, Uplo uplo, const Matrix<double>& b,
            Stopwatch& watch) override {
    RubatoImplementation::trmm(perturbed(a), uplo, b, watch);
  }
  void trsm(const Matrix<double>& a, Uplo uplo, const Matrix<double>& b,
            Stopwatch& watch) override {
    RubatoImplementation::trsm(perturbed(a), uplo, b, watch);
  }
  std::vector<double> eig_pair(const Matrix<double>& a, const Matrix<double>& b, Index vectors,
                               Stopwatch& watch) override {
    return RubatoImplementation::eig_pair(a, perturbed(b), vectors, watch);
  }

 private:
  static Matrix<double> perturbed(const Matrix<double>& a) {
    const Matrix<double> corner = a.submatrix(a.rows() - 1, a.cols() - 1, 1, 1);
    if (corner.local_rows() * corner.local_cols() == 1) corner.local(0, 0) += 1e-6;
    return a;
  }
};

Result with_samples(std::vector<Sample> samples) {
  return {{"lu", order, order, 6e9, 1e-14}, "rubato", std::move(samples)};
}

TEST(Residual, TellsAWrongAnswerFromARightOne) {
  const Context context(MPI_COMM_WORLD, {.backend = Backend::cpu});
  const double limit = residual_limit(order, order, std::numeric_limits<double>::epsilon());
  for (const char* name :
       {"cholesky", "lu", "qr", "cholesky-solve", "lu-solve", "least-squares", "cholesky-inverse",
        "solve", "gemm", "hemm", "herk", "trmm", "trsm", "eig-pair"}) {
    const auto& routine = Routine<double>::named(name);
    for (const Index m : {order, order + 21, order - 21}) {
      if (m != order && !routine.allows_rectangular) continue;
      Operands<double> operands(context, {m, order, 8, 8}, Memory::host, routine.matrix(m, order));
      PerturbedImplementation wrong;
      RubatoImplementation<double> right;
      EXPECT_GT(routine.run(wrong, operands, {}).residual.value(), limit) << name << m;
      EXPECT_LE(routine.run(right, operands, {}).residual.value(), limit) << name << m;
    }
  }
}

TEST(Residual, OneBadRunFailsTheBenchmark) {
  const Context context(MPI_COMM_WORLD, {.backend = Backend::cpu});
  const Request request;
  for (const double bad : {1e-13, nan}) {
    Report report(request, context, Memory::host, with_samples({{1, 0}}));
    EXPECT_NO_THROW(report.finish());
    report.add({with_samples({{1, 1e-16}, {1, bad}, {1, 1e-16}})});
    EXPECT_THROW(report.finish(), NumericalError) << bad;
  }
}

TEST(Residual, OfAProfiledRoundCountsToo) {
  for (const double bad : {1e-13, nan}) {
    Result result = with_samples({{1, 1e-16}});
    result.profiled = {{.residual = 1e-16}};
    EXPECT_TRUE(result.passed());
    result.profiled.insert(result.profiled.begin(), {.residual = bad});
    EXPECT_FALSE(result.passed()) << bad;
  }
}

TEST(Residual, ALossOfOrthogonalityFailsToo) {
  EXPECT_TRUE(with_samples({{1, 1e-16, 1e-16}}).passed());
  for (const double bad : {1e-13, nan}) {
    EXPECT_FALSE(with_samples({{1, 1e-16, bad}, {1, 1e-16, 1e-16}}).passed()) << bad;
  }
}

TEST(Figures, WorkspaceIsThePeakOfOneCallOnAllRanks) {
  const Context context(MPI_COMM_WORLD, {.backend = Backend::cpu});
  const auto allocate = [&](Index n) { return Matrix<double>(context, {n, n, 8, 8}); };
  const Matrix<double> held = allocate(50);
  allocate(100);
  const WorkspaceMeter meter(context);
  allocate(order);
  allocate(10);
  EXPECT_EQ(meter.peak_bytes(), order * order * sizeof(double));
}

TEST(Figures, EachPanelOverlapsTheUpdateBeforeIt) {
  const ProfiledRun profiled{.steps_apart = {{.panel = {0, 1}, .update = {0, 20}},
                                             {.panel = {0, 2}, .update = {0, 4}},
                                             {.panel = {0, 300}, .update = {0, 4000}}}};
  EXPECT_EQ(profiled.overlapped_seconds(), 1 + 20 + 300 + 4000);
}

TEST(Figures, StepsAreShownForTheRoundWithTheMedianOverlap) {
  Result result;
  EXPECT_FALSE(result.median_profiled());
  for (const auto& [call, apart] : {std::pair{6., 2.}, {8., 8.}, {2., 0.5}, {1., 0.5}})
    result.profiled.push_back(
        {.seconds = call, .steps_apart = {{.panel = {0, apart}, .update = {}}}});
  EXPECT_EQ(result.overlap_ratios(), (std::vector<double>{3, 1, 4, 2}));
  EXPECT_EQ(result.median_profiled().value_or(ProfiledRun{}).seconds, 6);
}

TEST(Figures, RateComesFromTheMedianTime) {
  EXPECT_EQ(with_samples({{9}, {1}, {2}}).gflops(), 3);
  EXPECT_EQ(with_samples({{9}, {1}, {2}, {4}}).gflops(), 2);
}

TEST(Figures, SpeedUpIsTheMedianOfRatiosAndNotTheRatioOfMedians) {
  Result result = with_samples({{1}, {2}, {8}});
  EXPECT_FALSE(result.speedup());
  result.peer_samples = {{3}, {1}, {16}};
  const Spread speedup = result.speedup().value();
  EXPECT_EQ(speedup.median, 2);
  EXPECT_EQ(speedup.min, 0.5);
  EXPECT_EQ(speedup.max, 3);
}

TEST(Search, FindsTheBestDespiteANoisyFirstRun) {
  const auto time = [](const Candidate& candidate) {
    const double seconds =
        std::abs(candidate.grid.rows - 2) + std::abs(candidate.block - 128) / 64.0;
    const bool disturbed = seconds == 0 && candidate.seconds.empty();
    return 1 + (disturbed ? 1.5 : seconds);
  };
  const auto ranked = rank_candidates(app::all_grids(6), {64, 128, 256}, time);
  ASSERT_EQ(ranked.size(), 12);
  EXPECT_EQ(ranked.front().grid, (GridShape{2, 3}));
  EXPECT_EQ(ranked.front().block, 128);
  EXPECT_EQ(ranked.back().seconds.size(), 1);
}

}  // namespace
}  // namespace rubato::bench
