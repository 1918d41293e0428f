// Replays one recording under several clock strategies, and compares each with full speed.
#pragma once

#include "power/control/policy.hpp"
#include "rubato/power.hpp"
#include "sim/replay/replay.hpp"

namespace rubato::sim {

enum class Strategy { off, race, reclaim, uniform, advised, foresight, bound };

inline constexpr std::array strategy_names{"off",     "race",      "reclaim", "uniform",
                                           "advised", "foresight", "bound"};

struct PowerQuery {
  std::vector<Strategy> strategies;
  power::Policy policy;
  /// If this or `exponents` is empty, the machine's figures apply.
  std::vector<double> switch_seconds;
  std::vector<double> exponents;
};

struct Trial {
  Strategy strategy;
  double seconds = 0;
  /// This and `planning_shares` are for `race` and `reclaim` only.
  std::optional<double> switch_seconds{};
  std::vector<double> planning_shares{};
  double slowdown = 0;
  double mean_clock = 1;         ///< The mean speed while busy.
  std::vector<double> joules{};  ///< This and `saved` have an entry for each power curve.
  std::vector<double> saved{};
  std::optional<ClockEstimate> estimate{};  ///< What `observe` expected of the advised clock.
};

struct Comparison {
  Outcome at_full_speed;
  std::vector<Trial> trials;
};

/// The machine must have its power figures.
Comparison compare_strategies(const Setup& setup, const PowerQuery& query);

}  // namespace rubato::sim
