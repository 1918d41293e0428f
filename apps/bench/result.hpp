// The runs of one contender on one problem, and the figures that follow from them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/routine.hpp"
#include "bench/tuning.hpp"

namespace rubato::bench {

struct Spread {
  double median = 0;
  double min = 0;
  double max = 0;
};

/// Of at least one value.
Spread spread_of(std::vector<double> values);

struct Problem {
  std::string routine;
  Index rows = 0;
  Index cols = 0;
  double operations = 0;
  double residual_limit = 0;
};

/// The largest residual that passes for a tall or square matrix, given the type's epsilon.
double residual_limit(Index m, Index n, double epsilon);

struct Result {
  Problem problem;
  std::string library;
  std::vector<Sample> samples{};       ///< One for each round.
  std::vector<Sample> peer_samples{};  ///< From the same rounds, in Rubato's results.
  std::optional<Plan> plan{};          ///< Of Rubato's factorizations.
  std::vector<StepTimes> steps{};      ///< Of one more run, if they were asked for.
  std::vector<Candidate> search{};     ///< Of a distributed peer; it ran as the first.

  Spread seconds() const;
  double gflops() const { return problem.operations / seconds().median / 1e9; }

  /// Of the peer's time over ours, round by round.
  std::optional<Spread> speedup() const;

  /// The worst of any run; NaN if any is.
  double residual() const;
  bool passed() const { return residual() <= problem.residual_limit; }
};

}  // namespace rubato::bench
