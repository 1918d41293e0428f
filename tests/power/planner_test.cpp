// Tests the clocks that the ClockPlanner advises, on made-up times.
#include <gtest/gtest.h>

#include "power/control/planner.hpp"
#include "workloads.hpp"

namespace rubato::power {
namespace {

/// A run whose times are exactly those of the graph.
struct IdealRun {
  explicit IdealRun(GridShape grid, ClockGroups groups = {}, const Options& options = {})
      : workload(workload_of(Method::lu, 1 << 16, 64, grid)),
        planner(workload, Policy(options), true, std::move(groups)),
        rates(workload.ranks(),
              Rate{.update = 1e-10, .factoring = {{.kernels = 1e-9}}, .fetching = {}}),
        clocks(workload.ranks()) {}

  void run(int epochs) {
    for (; epochs > 0; --epochs) {
      const Range epoch = workload.epoch(epochs_run++);
      StepGraph graph(workload, true);
      graph.move_to(epoch);
      const double seconds =
          graph.progress(rates, clocks).updates * (is_slowed() ? hidden_cost : 1) + stall;
      unslowed_seconds += graph.seconds(rates) + stall;
      std::vector<EpochReport> reports(workload.ranks());
      for (Index step = epoch.begin; step < epoch.end; ++step) {
        graph.move_to({step, step + 1});
        for (int rank = 0; rank < workload.ranks(); ++rank) {
          const double update = graph.update_work(rank) * rates[rank].update;
          reports[rank].add(workload, step, rank,
                            {update, rates[rank].factoring.seconds_for(workload.panel(step)),
                             seconds / static_cast<double>(epoch.size()),
                             update * (1 / clocks[rank].backend - 1)});
        }
      }
      for (int rank = 0; rank < workload.ranks(); ++rank) {
        EpochReport& report = reports[rank];
        report.seconds += pause_seconds;
        report.was_paused = pause_seconds > 0;
        report.update_seconds *= (rank + epochs_run) % 2 == 0 ? 1 + jitter : 1 - jitter;
      }
      total_seconds += seconds;
      clocks = planner.add_epoch(epoch, reports).clocks;
    }
  }

  /// Runs all epochs but the last few, and returns the fraction of time that was added.
  double finish() {
    while (workload.epoch(epochs_run).end < workload.steps() - 64) run(1);
    return total_seconds / unslowed_seconds - 1;
  }

  /// Returns true if a clock is lower than the default allowance alone would permit.
  bool is_slowed() const {
    return std::ranges::any_of(clocks, [](Fractions each) { return each.backend < 0.98; });
  }

  Workload workload;
  ClockPlanner planner;
  std::vector<Rate> rates;
  std::vector<Fractions> clocks;
  /// A factor on the time of slowed epochs, which the graph does not know.
  double hidden_cost = 1;
  double stall = 0;         ///< The seconds added to each epoch, at any clock.
  float pause_seconds = 0;  ///< The length of a pause in each epoch.
  float jitter = 0;         ///< The relative error in the reported update times.
  Index epochs_run = 0;
  double total_seconds = 0;
  double unslowed_seconds = 0;
};

TEST(ClockPlanner, FollowsAStragglerThatAppearsAndRecovers) {
  IdealRun job({4, 4});
  job.run(5);
  EXPECT_GT(job.clocks[0].backend, 0.98);
  job.rates[6].update /= 0.8;
  job.run(1);
  EXPECT_GT(job.clocks[6].backend, 0.98);
  for (const int rank : {0, 2, 7, 15}) EXPECT_NEAR(job.clocks[rank].backend, 0.8, 0.015);
  job.run(5);
  job.rates[6].update *= 0.8;
  job.run(1);
  EXPECT_GT(job.clocks[0].backend, 0.98);
}

TEST(ClockPlanner, GivesRanksThatShareAClockTheHighestThatAnyNeeds) {
  IdealRun job({1, 4}, {{0, 0, 2, 3}, {}});
  job.rates[1].update *= 2;
  job.run(4);
  EXPECT_EQ(job.clocks[0].backend, job.clocks[1].backend);
  EXPECT_GT(job.clocks[0].backend, 0.98);
  EXPECT_NEAR(job.clocks[2].backend, 0.5, 0.02);
}

TEST(ClockPlanner, SlowsAGpuThatWaitsForItsHostAndNotTheHost) {
  IdealRun job({1, 1});
  job.rates[0].factoring.per_entry = {.host = 2 * 65536 * 1e-10};
  job.run(5);
  EXPECT_NEAR(job.clocks[0].backend, 0.5, 0.05);
  EXPECT_GT(job.clocks[0].host, 0.98);
}

TEST(ClockPlanner, DoesNotCountOnTheSlackOfOnePanelThatWasHeldUp) {
  IdealRun job({1, 1});
  job.rates[0].factoring.per_entry = {.host = 2 * 65536 * 1e-10};
  job.run(5);
  job.rates[0].factoring.per_entry.host *= 3;
  job.run(1);
  EXPECT_NEAR(job.clocks[0].backend, 0.5, 0.05);
}

TEST(ClockPlanner, SlowsAWaitingGpuOnlyAsFarAsItsPartOfThePanelsAllows) {
  IdealRun job({1, 1});
  const double host = 2 * 65536 * 1e-10;
  job.rates[0].factoring.per_entry = {.look_ahead = host / 24, .host = host};
  job.run(5);
  // The GPU's part is a 25th of the panel's time. It may take a quarter longer, for 1% in all.
  EXPECT_NEAR(job.clocks[0].backend, 0.8, 0.03);
}

TEST(ClockPlanner, LeavesAMarginBesideAStragglerIfThereIsNoise) {
  const auto mean_clock_with = [](float jitter) {
    IdealRun job({4, 3});
    job.rates[0].update /= 0.8;
    job.jitter = jitter;
    job.run(12);
    return job.clocks[3].backend;
  };
  EXPECT_NEAR(mean_clock_with(0), 0.79, 0.01);
  EXPECT_GT(mean_clock_with(0.03F), mean_clock_with(0) + 0.005);
}

TEST(ClockPlanner, SpendsTheAllowanceOnTheCriticalRanksToo) {
  for (const double percent : {1, 5, 15}) {
    IdealRun job({2, 2}, {}, {.max_slowdown = percent});
    job.rates[3].update /= 0.85;
    EXPECT_NEAR(100 * job.finish(), percent, 0.3);
    EXPECT_NEAR(job.planner.delay() / job.unslowed_seconds, percent / 100, 0.003);
  }
}

TEST(ClockPlanner, StopsWhereALowerClockWouldTakeMoreEnergy) {
  // The energy (w_idle + w f^2) / f is least at f = sqrt(w_idle / w).
  for (const double best : {0.6, 0.9, 1.0}) {
    const double idle = 400 * best * best;
    const PowerCurve curve{idle, {{1, idle + 400}, {0.5, idle + 100}}};
    IdealRun job({1, 1}, {}, {.max_slowdown = 100, .power_curve = curve});
    job.run(4);
    EXPECT_NEAR(job.clocks[0].backend, best, 0.01);
  }
}

TEST(ClockPlanner, AllowsForTheUsersMarginAndCoverage) {
  IdealRun job({1, 2}, {}, {.max_slowdown = 0.1, .power_margin = 10, .power_coverage = 10});
  job.rates[1].update *= 2;
  job.run(4);
  EXPECT_NEAR(job.clocks[0].backend, 0.55, 0.01);
  job.run(30);
  EXPECT_EQ(job.clocks[0].backend, 1);
}

TEST(UniformClockEstimator, AdvisesTheClockThatFillsTheAllowance) {
  IdealRun job({1, 1}, {}, {.max_slowdown = 15, .power_coverage = 0});
  EXPECT_FALSE(job.planner.uniform_clock().result(1500));
  job.run(30);
  const UniformClocks clocks = job.planner.uniform_clock().result(1500).value_or(UniformClocks{});
  EXPECT_NEAR(clocks.estimates[2].slowdown, 0.25, 1e-3);
  EXPECT_NEAR(clocks.advised.megahertz.value_or(0), 1305, 1);
  const auto saved = [](double exponent) {
    return 1 - 1.15 * (125 + 575 * std::pow(1.15, -exponent)) / 700;
  };
  EXPECT_NEAR(clocks.advised.least_saved, saved(1.5), 0.002);
  EXPECT_NEAR(clocks.advised.most_saved, saved(2.4), 0.002);
}

TEST(ClockPlanner, PredictsPanelsThatHardlyGetQuickerAndWhatTheGraphLeavesOut) {
  IdealRun job({1, 1});
  job.rates[0].factoring = {.per_entry = {.kernels = 1e-5}, .overhead = 64 * 65536};
  job.stall = 20;
  EXPECT_FALSE(job.planner.prediction_error());
  job.run(120);
  EXPECT_LT(job.planner.prediction_error().value_or(NAN), 0.01);
}

TEST(ClockPlanner, ScoresAllOfASurpriseAsAMiss) {
  IdealRun job({1, 1});
  job.run(2);
  const double unscored = job.total_seconds;
  job.run(10);
  const double before = job.total_seconds;
  job.rates[0].update *= 2;
  job.run(1);
  const double missed = (job.total_seconds - before) / 2;
  EXPECT_NEAR(job.planner.prediction_error().value_or(NAN), missed / (job.total_seconds - unscored),
              0.002);
}

TEST(ClockPlanner, ReturnsToFullSpeedWhenTheDelayReachesItsAllowance) {
  IdealRun job({2, 2});
  job.rates[3].update *= 2;
  job.hidden_cost = 1.1;
  job.run(3);
  ASSERT_TRUE(job.is_slowed());
  job.run(20);
  EXPECT_FALSE(job.is_slowed());
  EXPECT_NEAR(job.finish(), 0.01, 0.005);
}

TEST(ClockPlanner, DoesNotTakeAPauseForADelay) {
  IdealRun job({2, 2});
  job.rates[3].update *= 2;
  job.run(3);
  ASSERT_TRUE(job.is_slowed());
  const double before = job.planner.delay();
  job.pause_seconds = 100;
  job.run(1);
  EXPECT_LT(job.planner.delay(), before + 1);
  job.pause_seconds = 0;
  job.run(1);
  EXPECT_TRUE(job.is_slowed());
}

}  // namespace
}  // namespace rubato::power
