// Tests the cost that StepAccounts and Reporter give each step, on made-up activities.
#include <gtest/gtest.h>

#include "power/control/reporter.hpp"
#include "workloads.hpp"

namespace rubato::power {
namespace {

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
  EXPECT_DOUBLE_EQ(first.seconds, 16);
  EXPECT_DOUBLE_EQ(first.update, 8 - 0.1 * (2 + 6));
  EXPECT_DOUBLE_EQ(accounts.close(30, halved).update, 7 - 0.1 * (4 + 1));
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
  EXPECT_DOUBLE_EQ(first.panel_times.host, 2);
  EXPECT_DOUBLE_EQ(first.seconds, 2 + first.update + first.slowed);
  EXPECT_DOUBLE_EQ(accounts.close(16, halved).seconds, 6 + 1);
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

}  // namespace
}  // namespace rubato::power
