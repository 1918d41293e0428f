// The runs of one implementation on one problem, and the figures that are derived from them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/harness/peer_search.hpp"
#include "bench/harness/sample.hpp"
#include "bench/harness/spread.hpp"
#include "rubato/eigen.hpp"

namespace rubato::bench {

struct Problem {
  std::string routine;
  Index rows = 0;
  Index cols = 0;
  std::optional<double> operations{};
  double residual_limit = 0;

  // The remaining fields mainly describe kernel benchmarks.
  std::string case_name{};
  std::optional<Index> block{};
  std::optional<double> bytes_moved{};  ///< The sum of the bytes read and written.

  std::optional<Index> nrhs{};  ///< The number of columns of B, if the routine has a B.
};

/// Returns the largest acceptable residual for a tall or square matrix, given the type's epsilon.
double residual_limit(Index m, Index n, double epsilon);

/// The peak memory of a call, beyond what was allocated before it, summed over the ranks.
struct WorkspaceUse {
  Index bytes = 0;
  double share_of_matrix = 0;
};

/// The per-step times of one round, which factors once with look-ahead and once without.
struct ProfiledRun {
  double seconds = 0;  ///< The time of the whole call, with look-ahead.
  std::vector<StepTimes> steps{};
  std::vector<StepTimes> steps_apart{};  ///< The steps of the run without look-ahead.
  double residual = 0;                   ///< The larger residual of the two runs.

  /// Returns the time under perfect look-ahead: the sum over k of max(panel k + 1, update k).
  double overlapped_seconds() const;
  double overlap_ratio() const { return seconds / overlapped_seconds(); }
};

/// A trial of one of a peer's algorithms for `solve`. It has no sample if it could not run.
struct Route {
  std::string name;
  std::optional<Sample> sample{};
};

struct Result {
  Problem problem;
  std::string library;
  std::vector<Sample> samples{};  ///< There is one sample for each round.
  /// The peer's samples from the same rounds. Only Rubato's results have them.
  std::vector<Sample> peer_samples{};
  std::optional<Plan> plan{};               ///< Only Rubato's factorizations have a plan.
  std::optional<WorkspaceUse> workspace{};  ///< Only Rubato's workspace is measured.
  std::optional<double> emulated_share{};
  std::vector<PowerReport> power{};     ///< There is one for each round, unless the mode is off.
  std::vector<ProfiledRun> profiled{};  ///< These are the extra rounds that --steps asks for.
  /// The time of the LU that this work is part of, or whose factors it uses.
  std::optional<double> lu_seconds{};
  std::vector<Candidate> search{};  ///< A distributed peer's candidates. It ran with the first.
  std::vector<Route> routes{};      ///< The peer's routes. It ran with the first.
  /// This describes Rubato's last solve in mixed precision.
  std::optional<Refinement> refinement{};
  /// The seconds of each stage of Rubato's last eigenproblem.
  std::optional<decltype(Spectrum::seconds)> stages{};

  /// These return the grid and the block size that the runs used, if they had any.
  std::optional<GridShape> grid() const;
  std::optional<Index> block() const;

  Spread seconds() const;
  /// Returns the mean energy of a run, because a mean evens out the meter's coarse ticks. It is
  /// unset unless every run has a reading.
  std::optional<double> joules() const;
  std::optional<double> gflops() const;
  std::optional<double> gigabytes_per_second() const;
  std::optional<double> share_of_lu() const;

  /// Returns the spread of the peer's time divided by Rubato's, taken round by round.
  std::optional<Spread> speedup() const;

  /// Returns the overlap ratio of each profiled round, in order.
  std::vector<double> overlap_ratios() const;
  /// Returns the profiled round, if any, with the median ratio. Of two, it takes the worse.
  std::optional<ProfiledRun> median_profiled() const;

  /// These return the largest error of any run, or NaN if any run's error is NaN.
  std::optional<double> residual() const;
  std::optional<double> orthogonality() const;

  /// Returns the larger of `residual` and `orthogonality`, or 0 if nothing was checked.
  double error() const;
  bool passed() const { return error() <= problem.residual_limit; }
};

}  // namespace rubato::bench
