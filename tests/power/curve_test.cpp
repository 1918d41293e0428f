// Tests how a power curve is read from text and interpolated.
#include <gtest/gtest.h>

#include "internal/settings.hpp"
#include "power/model/power_curve.hpp"
#include "rubato/error.hpp"

namespace rubato::power {
namespace {

PowerCurve parsed_curve(std::string_view text) {
  const Setting& setting = *std::ranges::find(settings(), "power-curve", &Setting::name);
  Options options;
  setting.parse(options, text);
  EXPECT_EQ(setting.show(options), text);
  return options.power_curve.value_or(PowerCurve{});
}

TEST(PowerCurve, PassesThroughItsStatesAndFollowsAPowerLawBetweenThem) {
  const PowerCurve curve = parsed_curve("100,0.01,2:500:1600,1:200:400,0.5:150:200");
  EXPECT_DOUBLE_EQ(busy_watts(curve, 1), 500);
  EXPECT_DOUBLE_EQ(busy_watts(curve, 0.75), 100 + 400 * 0.75 * 0.75);
  EXPECT_DOUBLE_EQ(busy_watts(curve, 0.125), 125);
  EXPECT_DOUBLE_EQ(clock_for(curve, 0.75), 0.75 * 0.75);
  EXPECT_EQ(clock_for(parsed_curve("100,0,1:500,0.5:200"), 0.75), 0.75);
}

TEST(PowerCurve, IsRefusedIfItIsIncompleteOrOutOfOrder) {
  for (const char* text :
       {"", "125,0.01,1:700", "125,0.01,1:700,", "125,0.01,1:700,0.8", "nan,0,1:700,0.8:400",
        "125,-1,1:700,0.8:400", "125,0,1:700,0.8:inf", "125,0,1:700,1:600", "125,0,1:700,0.8:125",
        "125,0,1:700,0.8:400:1:1", "125,0,1:700W,0.8:400"}) {
    EXPECT_THROW(parsed_curve(text), InvalidArgument) << text;
  }
}

}  // namespace
}  // namespace rubato::power
