// Tests how the policies map a target speed, or a wait, to the levels that a device has.
#include <gtest/gtest.h>

#include <array>

#include "power/control/clock_policies.hpp"

namespace rubato::power {
namespace {

constexpr std::array coarse{1.0, 0.8, 0.6};

TEST(ReclaimPolicy, SplitsAStepBetweenTwoLevelsAndCountsTheSwitch) {
  const DutyCycle cycle =
      ReclaimPolicy({}, 0).follow({0.85, 1, 100}, {coarse, 0.01}).value_or(DutyCycle{});
  EXPECT_EQ(cycle.high, 1);
  EXPECT_EQ(cycle.low, 0.8);
  EXPECT_NEAR(cycle.low_seconds, 0.74, 1e-9);
  EXPECT_NEAR(cycle.high_seconds, 0.26, 1e-9);
}

TEST(ReclaimPolicy, TakesTheLevelAboveIfSwitchesAreSlow) {
  const DutyCycle cycle =
      ReclaimPolicy({}, 0).follow({0.7, 1, 100}, {coarse, 0.2}).value_or(DutyCycle{});
  EXPECT_EQ(cycle.high, 0.8);
  EXPECT_FALSE(cycle.alternates());
}

TEST(ReclaimPolicy, SkipsWhatIsNotWorthASwitchButAlwaysRises) {
  ReclaimPolicy reclaim_policy({}, 0);
  EXPECT_FALSE(reclaim_policy.follow({0.999, 1, 100}, {coarse, 0}));
  EXPECT_FALSE(reclaim_policy.follow({0.6, 1, 0.7}, {coarse, 0.2}));
  EXPECT_TRUE(reclaim_policy.follow({0.8, 1, 100}, {coarse, 0.2}));
  EXPECT_EQ(reclaim_policy.follow({1, 1, 0}, {coarse, 0.2}).value_or(DutyCycle{0}).high, 1);
}

TEST(ReclaimPolicy, MakesDoWithALevelThatIsAlmostEnoughButNeverInPlaceOfFullSpeed) {
  ReclaimPolicy reclaim_policy({}, 0);
  EXPECT_EQ(reclaim_policy.follow({0.803, 1, 100}, {coarse, 0.2}).value_or(DutyCycle{}).high, 0.8);
  EXPECT_FALSE(reclaim_policy.follow({0.804, 1, 100}, {coarse, 0.2}));
  EXPECT_EQ(reclaim_policy.follow({0.82, 1, 100}, {coarse, 0.2}).value_or(DutyCycle{0}).high, 1);

  const std::array fine{1.0, 0.998, 0.99};
  ReclaimPolicy finely({}, 0);
  EXPECT_TRUE(finely.follow({0.99, 1, 100}, {fine, 0.2}));
  EXPECT_EQ(finely.follow({1, 1, 100}, {fine, 0.2}).value_or(DutyCycle{0}).high, 1);
}

TEST(ReclaimPolicy, GoesByTheExpectedSwitchUntilOneHasBeenTimed) {
  EXPECT_FALSE(ReclaimPolicy({}, 0.5).follow({0.8, 0.1, 1}, {coarse, 0}));
  EXPECT_TRUE(ReclaimPolicy({}, 0.5).follow({0.8, 0.1, 6}, {coarse, 0}));
  EXPECT_TRUE(ReclaimPolicy({}, 0.5).follow({0.8, 0.1, 1}, {coarse, 0.01}));
}

TEST(RaceToIdlePolicy, DipsOnlyForWaitsThatHaveBeenLongAndIsUpInTime) {
  RaceToIdlePolicy race_policy({});
  for (const double began : {0, 10}) {
    EXPECT_FALSE(race_policy.on_idle(began, 0.01));
    race_policy.on_busy(began + 1, 0.01);
  }
  EXPECT_FALSE(race_policy.on_idle(20, 0.2));
  EXPECT_NEAR(race_policy.on_idle(20, 0.01).value_or(0), 0.99, 1e-9);
}

}  // namespace
}  // namespace rubato::power
