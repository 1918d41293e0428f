// The simulator's top level. For each grid and block size, it records every rank's schedule
// (record/), replays it in simulated time (replay/), and compares clock strategies (clocks/).
#pragma once

#include "sim/clocks/strategies.hpp"

namespace rubato::sim {

struct Query {
  Method method = Method::lu;
  bool is_eigenproblem = false;
  Index n = 0;
  int ranks = 1;
  std::optional<Pivoting> pivoting{};
  std::vector<GridShape> grids{};  ///< If `grids` or `blocks` is empty, the library chooses.
  std::vector<Index> blocks{};
  bool host_panels = false;
  Arithmetic arithmetic = Arithmetic::automatic;
  /// If set, the run is out of core with this many bytes for each rank.
  std::optional<double> device_memory{};
  Disturbance disturbance{};
  std::size_t power_state = 0;
  PowerQuery power{};
  bool with_baseline = true;
};

struct RankPrediction {
  double idle_seconds, panel_seconds, update_seconds;
  std::optional<double> joules;
};

struct Prediction {
  Scenario scenario;
  double seconds = 0;
  double gflops = 0;
  /// The rate per rank, divided by that of a single rank with an equally large local matrix.
  std::optional<double> weak_efficiency{};
  double idle_share = 0;
  std::optional<double> joules{};
  std::vector<RankPrediction> ranks{};
  std::vector<Trial> trials{};
};

struct Results {
  /// There is one for each grid and block that fits, the fastest first.
  std::vector<Prediction> predictions;
  std::vector<std::string> skipped;  ///< The reasons why the others do not fit.
};

/// A process may call this only once. Throws InvalidArgument, or OutOfMemory if nothing fits.
Results predict(const Machine& machine, const Query& query);

}  // namespace rubato::sim
