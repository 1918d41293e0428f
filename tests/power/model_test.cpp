// The coordinator's parts that touch no clock, on made-up times.
#include <gtest/gtest.h>

#include <random>

#include "power/column_margins.hpp"
#include "power/planner.hpp"
#include "power/reporter.hpp"
#include "power/throttle.hpp"

namespace rubato::power {
namespace {

Workload workload_of(Method method, Index n, Index block, GridShape grid, bool is_hybrid = false) {
  std::vector<ScheduledStep> schedule;
  for (const Range panel : local::pieces_of({0, n}, block)) {
    schedule.push_back({{panel.begin, panel.end}, {panel.end, n}});
  }
  return Workload({.method = method,
                   .rows = {.size = n, .block = block, .ranks = grid.rows},
                   .cols = {.size = n, .block = block, .ranks = grid.cols},
                   .steps = schedule,
                   .is_hybrid = is_hybrid});
}

std::vector<double> updates_of(const Workload& workload, Index step) {
  std::vector<double> work(workload.ranks(), -1);
  workload.count_updates(step, work);
  return work;
}

TEST(Workload, CountsEachRanksPartOfTheLowerTriangle) {
  const Index n = 103;
  const Index block = 8;
  const Workload workload = workload_of(Method::cholesky, n, block, {2, 3});
  for (Index step = 0; step < workload.steps(); ++step) {
    const Index first = workload.step(step).reach.begin;
    std::vector<double> counted(6);
    for (Index j = first; j < n; ++j) {
      for (Index i = j; i < n; ++i) {
        counted[i / block % 2 * 3 + j / block % 3] += block * (i == j ? 0.5 : 1);
      }
    }
    EXPECT_EQ(updates_of(workload, step), counted) << "step " << step;
  }
}

TEST(Workload, AddsUpToLapacksCount) {
  for (const Method method : {Method::cholesky, Method::lu, Method::qr}) {
    const Workload workload = workload_of(method, 8192, 32, {2, 2});
    double multiplications = 0;
    for (Index step = 0; step < workload.steps(); ++step) {
      for (const double each : updates_of(workload, step)) multiplications += each;
    }
    EXPECT_NEAR(2 * multiplications / operation_count(method, 8192, 8192, false), 1, 0.01);
  }
}

TEST(StepGraph, IsTheSameWhereverItHasBeen) {
  const Workload workload = workload_of(Method::cholesky, 8192, 128, {2, 3});
  const std::vector<Pace> paces(
      6, {.update = 1e-10, .factoring = {{.kernels = 1e-8}}, .fetching = {}});
  StepGraph moved(workload, true);
  for (const Range steps : {Range{0, 6}, {0, 2}, {2, 20}, {12, 13}, {13, 30}, {55, 64}}) {
    StepGraph fresh(workload, true);
    fresh.move_to(steps);
    moved.move_to(steps);
    EXPECT_GT(moved.seconds(paces), 0);
    EXPECT_EQ(moved.seconds(paces), fresh.seconds(paces)) << "from step " << steps.begin;
    EXPECT_EQ(moved.update_work(4), fresh.update_work(4)) << "from step " << steps.begin;
  }
}

TEST(StepGraph, CountsTheNextPanelOnlyForAGpuThatFactorsThemAll) {
  const auto beyond_update = [](GridShape grid, bool on_gpus, bool is_hybrid) {
    const Workload workload = workload_of(Method::lu, 1024, 128, grid, is_hybrid);
    StepGraph graph(workload, on_gpus);
    graph.move_to({1, 2});
    return graph.update_work(0) - updates_of(workload, 1)[0];
  };
  EXPECT_EQ(beyond_update({1, 1}, true, false), 768 * 128 * 128);
  EXPECT_EQ(beyond_update({1, 2}, true, false), 0);
  EXPECT_EQ(beyond_update({1, 1}, false, false), 0);
  EXPECT_EQ(beyond_update({1, 1}, true, true), 0);
}

TEST(StepGraph, LetsARankThatIsAheadHaveASlowStepForFree) {
  const Workload workload = workload_of(Method::cholesky, 1 << 16, 64, {1, 2});
  const std::vector<Pace> usual{{.update = 2e-10, .factoring = {}, .fetching = {}},
                                {.update = 1e-10, .factoring = {}, .fetching = {}}};
  std::vector<Pace> unlucky = usual;
  unlucky[1].update = 2.2e-10;
  StepGraph graph(workload, true);
  Front front(workload);
  graph.move_to({0, 20});
  graph.carry_on(front, usual);
  graph.move_to({20, 21});
  EXPECT_GT(graph.seconds(unlucky), 1.05 * graph.seconds(usual));
  EXPECT_NEAR(graph.carry_on(front, unlucky) / graph.seconds(usual), 1, 1e-9);
}

auto adder_to(StepAccounts& accounts, const ClockLog& backend, const ClockLog& host) {
  return [&](Work work, Stage stage, Index step, Interval time) {
    accounts.add({.work = work, .time = time, .stage = stage, .step = step}, backend, host);
  };
}

TEST(StepAccounts, TakeWhatMessagesHoldFromAnUpdateButNotFromTheRun) {
  ClockLog halved;
  halved.note(0, 0.5);
  StepAccounts accounts(true, false, 0.1);
  const auto add = adder_to(accounts, halved, halved);
  add(Work::update, Stage::update, 0, {0, 20});
  add(Work::communication, Stage::update, 0, {2, 6});
  add(Work::communication, Stage::panel, 1, {4, 24});
  add(Work::update, Stage::update, 1, {10, 14});
  add(Work::communication, Stage::update, 1, {11, 13});
  add(Work::update, Stage::update, 1, {20, 30});

  const StepCost first = accounts.close(20, halved);
  EXPECT_DOUBLE_EQ(first.seconds, 8);
  EXPECT_DOUBLE_EQ(first.update, 8 - 0.1 * (2 + 6));
  EXPECT_DOUBLE_EQ(accounts.close(30, halved).update, 7 - 0.1 * (4 + 1));
}

TEST(Reporter, MarksTheEpochThatHasAPausesSeconds) {
  const Workload workload = workload_of(Method::lu, 512, 64, {1, 1});
  for (const bool on_gpu : {false, true}) {
    Reporter reporter(workload, 0, on_gpu, 0);
    int marked = 0;
    for (int step = 0; step < 6; ++step) {
      if (step == 3) reporter.on_pause();
      const double time = step + (step < 3 ? 1 : 100);
      const EpochReport report = reporter.on_step_done(time, {}).value_or(EpochReport{});
      EXPECT_EQ(report.was_paused, report.seconds > 50) << "after step " << step;
      marked += report.was_paused ? 1 : 0;
    }
    EXPECT_EQ(marked, 1);
  }
}

TEST(StepAccounts, GiveAnOverlapToTheLaterStepAndExcuseTheWaitForTheMatrix) {
  ClockLog full;
  ClockLog halved;
  halved.note(0, 0.5);
  StepAccounts accounts(true);
  const auto add = adder_to(accounts, halved, full);
  add(Work::transfer, Stage::none, 0, {0, 2});
  add(Work::host, Stage::panel, 0, {1, 3});
  add(Work::update, Stage::update, 0, {3, 13});
  add(Work::update, Stage::update, 1, {6, 10});
  add(Work::update, Stage::update, 1, {14, 16});

  const StepCost first = accounts.close(13, halved);
  EXPECT_DOUBLE_EQ(first.update, 3);
  EXPECT_DOUBLE_EQ(first.slowed, 3);
  EXPECT_DOUBLE_EQ(first.chain.host, 2);
  EXPECT_DOUBLE_EQ(first.seconds, 2 + first.update);
  EXPECT_DOUBLE_EQ(accounts.close(16, halved).seconds, first.slowed + 2 + 1 + 1);
}

TEST(StepAccounts, ChargeAPanelThatStartsEarlyToTheStepBeforeItsOwn) {
  const ClockLog full;
  for (const bool has_every_panel : {false, true}) {
    StepAccounts accounts(true, has_every_panel);
    const auto add = adder_to(accounts, full, full);
    add(Work::update, Stage::update, 0, {0, 12});
    add(Work::panel, Stage::panel, 1, {0, 6});
    add(Work::panel, Stage::panel, 2, {6, 12});
    add(Work::update, Stage::update, 1, {12, 20});
    EXPECT_DOUBLE_EQ(accounts.close(12, full).seconds, has_every_panel ? 10 : 12);
    EXPECT_DOUBLE_EQ(accounts.close(20, full).seconds, has_every_panel ? 10 : 8);
  }
}

void tell(ChainLearner& learner, int rank, float entries, float seconds) {
  std::vector<EpochReport> reports(2);
  reports[rank].factored = {.count = 2, .entries = 2 * entries, .kernels = 2 * seconds};
  learner.hear(reports);
}

TEST(ChainLearner, FindsWhatAPanelCostsWhateverItsSize) {
  ChainLearner learner(2, &EpochReport::factored);
  EXPECT_EQ(learner.mean(0).seconds_for(100).kernels, 0);
  for (const float entries : {900.0F, 800.0F, 700.0F, 600.0F, 500.0F})
    tell(learner, 0, entries, 5 + entries / 100);
  for (const PanelPace& pace :
       {learner.latest(0), learner.mean(0), learner.quickest(0), learner.mean(1)}) {
    EXPECT_NEAR(pace.seconds_for(100).kernels, 6, 1e-6);
  }
  tell(learner, 0, 400, 12);
  EXPECT_NEAR(learner.quickest(0).seconds_for(100).kernels, 6, 1e-6) << "after a late panel";
}

TEST(ChainLearner, TakesNoSlowerRankForAFixedCost) {
  ChainLearner learner(2, &EpochReport::factored);
  for (const float entries : {900.0F, 700.0F, 500.0F}) {
    tell(learner, 0, entries, entries / 100);
    tell(learner, 1, entries - 100, (entries - 100) / 50);
  }
  EXPECT_NEAR(learner.mean(0).seconds_for(100).kernels, 1, 1e-6);
  EXPECT_NEAR(learner.mean(1).seconds_for(100).kernels, 2, 1e-6);
}

TEST(ChainLearner, NeverExpectsASmallerPanelToTakeLongerOrLessThanItsShare) {
  for (const float second_takes : {1.0F, 100.0F}) {
    ChainLearner learner(2, &EpochReport::factored);
    tell(learner, 0, 900, 10);
    tell(learner, 0, 800, second_takes);
    const double half = learner.latest(0).seconds_for(400).kernels;
    EXPECT_LT(half, second_takes);
    EXPECT_GE(half, 0.4999 * second_takes);
  }
}

TEST(PaceLearner, ExpectsALoneRankThatWaversToKeepBetweenItsPaces) {
  const Workload workload = workload_of(Method::lu, 4096, 128, {1, 1});
  StepGraph graph(workload, false);
  PaceLearner learner(1);
  std::vector<EpochReport> reports(1);
  for (Index step = 0; step < 20; ++step) {
    graph.move_to({step, step + 1});
    reports[0].update_seconds =
        static_cast<float>(graph.update_work(0) * (step % 2 == 0 ? 0.9 : 1.1));
    learner.hear(graph, reports);
  }
  EXPECT_NEAR(learner.latest()[0].update, 1.1, 1e-6);
  EXPECT_NEAR(learner.expected()[0].update, 1, 0.05);
}

TEST(ColumnMargins, AddNoMoreThanTheDelayToAnyColumnsUnluckiestRank) {
  constexpr GridShape grid{8, 3};
  constexpr double deviation = 0.02;
  constexpr double delay = 0.005;
  std::vector<Shares> loads(24, {.backend = 0.8});
  loads[4].backend = 1;
  loads[7].backend = 0.96;
  loads[2].backend = 0.99;
  const std::vector<double> margins = column_margins(loads, grid, 0.6745 * deviation, delay);

  std::mt19937 engine(loads.size());
  std::normal_distribution<double> luck(1, deviation);
  for (int col = 0; col < grid.cols; ++col) {
    constexpr int steps = 20000;
    double mean = 0;
    for (int step = 0; step < steps; ++step) {
      double longest = 0;
      for (int rank = col; rank < std::ssize(loads); rank += grid.cols) {
        const double seconds = std::max(loads[rank].backend, 1 / (1 + margins[rank]));
        longest = std::max(longest, seconds * luck(engine));
      }
      mean += longest / steps;
    }
    EXPECT_NEAR(mean, 1 + delay, 0.005) << "column " << col;
  }
  EXPECT_GT(margins[1], margins[0] + 0.005) << "the slowest rank's column has the least room";
}

TEST(ColumnMargins, AreTheDelayAloneWithoutNoise) {
  const std::vector<Shares> loads{
      {.backend = 1}, {.backend = 0.5}, {.backend = 0.5}, {.backend = 0}};
  for (const double delay : {0.001, 0.01}) {
    for (const double margin : column_margins(loads, {2, 2}, 0, delay))
      EXPECT_NEAR(margin, -delay, 2e-4);
  }
}

/// Ranks whose times are exactly the graph's.
struct IdealRun {
  explicit IdealRun(GridShape grid, ClockGroups groups = {}, bool is_hybrid = false)
      : workload(workload_of(Method::lu, 1 << 16, 64, grid, is_hybrid)),
        planner(workload, {}, true, std::move(groups)),
        paces(workload.ranks(),
              Pace{.update = 1e-10, .factoring = {{.kernels = 1e-9}}, .fetching = {}}),
        clocks(workload.ranks()) {}

  void run(int epochs) {
    for (; epochs > 0; --epochs) {
      const Range epoch = workload.epoch(epochs_run++);
      StepGraph graph(workload, true);
      graph.move_to(epoch);
      const double seconds =
          graph.progress(paces, clocks).updates * (is_slowed() ? hidden_cost : 1) + stall;
      std::vector<EpochReport> reports(workload.ranks());
      for (Index step = epoch.begin; step < epoch.end; ++step) {
        graph.move_to({step, step + 1});
        for (int rank = 0; rank < workload.ranks(); ++rank) {
          const double update = graph.update_work(rank) * paces[rank].update;
          reports[rank].add(workload, step, rank,
                            {update, paces[rank].factoring.seconds_for(workload.panel(step)),
                             seconds / static_cast<double>(epoch.size()),
                             update * (1 / clocks[rank].backend - 1)});
        }
      }
      for (EpochReport& report : reports) {
        report.seconds += pause_seconds;
        report.was_paused = pause_seconds > 0;
      }
      for (int rank = 0; rank < workload.ranks(); ++rank)
        reports[rank].update_seconds *= (rank + epochs_run) % 2 == 0 ? 1 + jitter : 1 - jitter;
      total_seconds += seconds;
      clocks = planner.hear(epoch, reports).clocks;
    }
  }

  bool is_slowed() const {
    return std::ranges::any_of(clocks, [](Shares each) { return each.backend < 1; });
  }

  Workload workload;
  Planner planner;
  std::vector<Pace> paces;
  std::vector<Shares> clocks;
  double hidden_cost = 1;   ///< Of lower clocks, that the graph does not know.
  double stall = 0;         ///< In each epoch, at any clock.
  float pause_seconds = 0;  ///< In each epoch.
  float jitter = 0;         ///< In the updates that are reported.
  Index epochs_run = 0;
  double total_seconds = 0;
};

TEST(Planner, FollowsAStragglerThatAppearsAndRecovers) {
  IdealRun job({4, 4});
  job.run(5);
  EXPECT_GT(job.clocks[0].backend, 0.98);
  job.paces[6].update /= 0.8;
  job.run(1);
  EXPECT_NEAR(job.clocks[6].backend, 1, 1e-6);
  for (const int rank : {0, 2, 7, 15}) EXPECT_NEAR(job.clocks[rank].backend, 0.81, 0.015);
  job.run(5);
  job.paces[6].update *= 0.8;
  job.run(1);
  EXPECT_GT(job.clocks[0].backend, 0.98);
}

TEST(Planner, GivesRanksThatShareAClockTheHighestThatAnyNeeds) {
  IdealRun job({1, 4}, {{0, 0, 2, 3}, {}});
  job.paces[1].update *= 2;
  job.run(4);
  EXPECT_NEAR(job.clocks[0].backend, 1, 1e-6);
  EXPECT_NEAR(job.clocks[2].backend, 0.5, 0.02);
}

TEST(Planner, SlowsAGpuThatWaitsForItsHostAndNotTheHost) {
  IdealRun job({1, 1});
  job.paces[0].factoring.per_entry = {.host = 2 * 65536 * 1e-10};
  job.run(5);
  EXPECT_NEAR(job.clocks[0].backend, 0.5, 0.05);
  EXPECT_GT(job.clocks[0].host, 0.99);
}

TEST(Planner, DoesNotCountOnTheSlackOfOnePanelThatWasHeldUp) {
  IdealRun job({1, 1});
  job.paces[0].factoring.per_entry = {.host = 2 * 65536 * 1e-10};
  job.run(5);
  job.paces[0].factoring.per_entry.host *= 3;
  job.run(1);
  EXPECT_NEAR(job.clocks[0].backend, 0.5, 0.05);
}

TEST(Planner, SlowsAWaitingGpuOnlyAsFarAsItsPartOfThePanelsAllows) {
  IdealRun job({1, 1});
  const double host = 2 * 65536 * 1e-10;
  job.paces[0].factoring.per_entry = {.look_ahead = host / 24, .host = host};
  job.run(5);
  // A 25th of the chain may take a quarter longer, for 1% of the whole.
  EXPECT_NEAR(job.clocks[0].backend, 0.8, 0.03);
}

TEST(Planner, SlowsAStragglersColumnTooButLessIfThereIsNoise) {
  for (const bool is_hybrid : {false, true}) {
    for (const float jitter : {0.0F, 0.01F}) {
      IdealRun job({4, 4}, {}, is_hybrid);
      job.paces[0].update /= 0.8;
      job.jitter = jitter;
      job.run(12);
      const double in_its_column = job.clocks[4].backend;
      EXPECT_LT(in_its_column, jitter > 0 ? 0.95 : 0.81);
      if (jitter > 0) {
        EXPECT_GT(in_its_column, job.clocks[6].backend + 0.005);
      }
    }
  }
}

TEST(Planner, PredictsPanelsThatHardlyGetQuickerAndWhatTheGraphLeavesOut) {
  IdealRun job({1, 1});
  job.paces[0].factoring = {.per_entry = {.kernels = 1e-5}, .overhead = 64 * 65536};
  job.stall = 20;
  EXPECT_FALSE(job.planner.prediction_error());
  job.run(120);
  EXPECT_LT(job.planner.prediction_error().value_or(NAN), 0.01);
}

TEST(Planner, ScoresAllOfASurpriseAsAMiss) {
  IdealRun job({1, 1});
  job.run(2);
  const double unscored = job.total_seconds;
  job.run(10);
  const double before = job.total_seconds;
  job.paces[0].update *= 2;
  job.run(1);
  const double missed = (job.total_seconds - before) / 2;
  EXPECT_NEAR(job.planner.prediction_error().value_or(NAN), missed / (job.total_seconds - unscored),
              0.002);
}

TEST(Planner, ReturnsToFullSpeedWhenTheDelayReachesItsAllowance) {
  IdealRun job({2, 2});
  job.paces[3].update *= 2;
  job.hidden_cost = 1.1;
  job.run(3);
  ASSERT_TRUE(job.is_slowed());
  job.run(5);
  EXPECT_FALSE(job.is_slowed());
  EXPECT_GT(job.planner.delay(), 0);
}

TEST(Planner, DoesNotTakeAPauseForADelay) {
  IdealRun job({2, 2});
  job.paces[3].update *= 2;
  job.run(3);
  ASSERT_TRUE(job.is_slowed());
  const double before = job.planner.delay();
  job.pause_seconds = 100;
  job.run(1);
  EXPECT_EQ(job.planner.delay(), before);
  job.pause_seconds = 0;
  job.run(1);
  EXPECT_TRUE(job.is_slowed());
}

constexpr std::array coarse{1.0, 0.8, 0.6};

TEST(Throttle, SplitsAStepBetweenTwoLevelsAndCountsTheSwitch) {
  const Gait gait = Throttle({}).follow({0.85, 1, 100}, {coarse, 0.01}, 0).value_or(Gait{});
  EXPECT_EQ(gait.high, 1);
  EXPECT_EQ(gait.low, 0.8);
  EXPECT_NEAR(gait.low_seconds, 0.74, 1e-9);
  EXPECT_NEAR(gait.high_seconds, 0.26, 1e-9);
}

TEST(Throttle, TakesTheLevelAboveIfSwitchesAreSlow) {
  const Gait gait = Throttle({}).follow({0.7, 1, 100}, {coarse, 0.2}, 0).value_or(Gait{});
  EXPECT_EQ(gait.high, 0.8);
  EXPECT_FALSE(gait.alternates());
}

TEST(Throttle, SkipsWhatIsNotWorthASwitchButAlwaysRises) {
  Throttle throttle({});
  EXPECT_FALSE(throttle.follow({0.999, 1, 100}, {coarse, 0}, 0));
  EXPECT_FALSE(throttle.follow({0.6, 1, 1}, {coarse, 0.2}, 0));
  EXPECT_TRUE(throttle.follow({0.8, 1, 100}, {coarse, 0.2}, 0));
  EXPECT_FALSE(throttle.follow({0.6, 1, 100}, {coarse, 0.2}, 1));
  EXPECT_EQ(throttle.follow({1, 1, 0}, {coarse, 0.2}, 1).value_or(Gait{0}).high, 1);
}

TEST(Throttle, MakesDoWithALevelThatIsAlmostEnoughButNeverInPlaceOfFullSpeed) {
  Throttle throttle({});
  EXPECT_EQ(throttle.follow({0.803, 1, 100}, {coarse, 0.2}, 0).value_or(Gait{}).high, 0.8);
  EXPECT_FALSE(throttle.follow({0.804, 1, 100}, {coarse, 0.2}, 10));
  EXPECT_EQ(throttle.follow({0.81, 1, 100}, {coarse, 0.2}, 20).value_or(Gait{0}).high, 1);

  const std::array fine{1.0, 0.998, 0.99};
  Throttle finely({});
  EXPECT_TRUE(finely.follow({0.99, 1, 100}, {fine, 0.2}, 0));
  EXPECT_EQ(finely.follow({1, 1, 100}, {fine, 0.2}, 10).value_or(Gait{0}).high, 1);
}

TEST(Racer, DipsOnlyForWaitsThatHaveBeenLongAndIsUpInTime) {
  Racer racer({});
  for (const double began : {0, 10}) {
    EXPECT_FALSE(racer.on_idle(began, 0.01));
    racer.on_busy(began + 1, 0.01);
  }
  EXPECT_FALSE(racer.on_idle(20, 0.2));
  EXPECT_NEAR(racer.on_idle(20, 0.01).value_or(0), 0.99, 1e-9);
}

}  // namespace
}  // namespace rubato::power
