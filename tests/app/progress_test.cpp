// Tests how often the progress lines appear, and their estimate of the time left.
#include "progress.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <sstream>

namespace rubato::app {
namespace {

// Returns what is printed during an LU factorization that runs at a steady rate.
std::string printed_by_run_of(double seconds, const std::string& label = "") {
  constexpr Index steps = 1000;
  std::ostringstream text;
  Progress progress(text, label);
  progress.on_start({Method::lu, 100 * steps, 100 * steps, 100, steps});
  for (Index step = 0; step < steps; ++step) {
    const double left = std::pow(1 - static_cast<double>(step + 1) / steps, 3);
    progress.on_progress(1 - left, seconds * (1 - left));
  }
  return text.str();
}

TEST(Progress, AShortRunIsSilent) { EXPECT_EQ(printed_by_run_of(4), ""); }

TEST(Progress, TimeLeftFollowsTheFractionDone) {
  EXPECT_EQ(printed_by_run_of(9.5), "lu: 52% done, about 5 s left\n");
}

TEST(Progress, ALabelReplacesTheMethod) {
  EXPECT_EQ(printed_by_run_of(9.5, "eig"), "eig: 52% done, about 5 s left\n");
}

TEST(Progress, ALongRunDoesNotFloodTheLog) {
  const std::string text = printed_by_run_of(36000);
  EXPECT_TRUE(text.starts_with("lu: 0% done, about 10.0 h left\n")) << text;
  EXPECT_NEAR(std::ranges::count(text, '\n'), 20, 2);
}

}  // namespace
}  // namespace rubato::app
