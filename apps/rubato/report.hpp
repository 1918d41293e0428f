// What a run found, as JSON and as a few lines for people.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/json_output.hpp"
#include "job.hpp"
#include "rubato/eigen.hpp"
#include "rubato/power.hpp"
#include "rubato/trace.hpp"

namespace rubato::app {

/// What is unset was not measured.
struct Report {
  struct Seconds {
    std::optional<double> read;
    std::optional<double> factor;
    std::optional<double> solve;
    std::optional<double> write;
    std::optional<double> total;
  };

  Method method = Method::lu;
  ScalarType type = ScalarType::float64;
  Index m = 0;
  Index n = 0;
  Index nrhs = 0;
  Plan plan;
  Footprint needs;
  std::optional<Index> info;
  std::optional<Index> rank;
  std::optional<double> rank_tolerance;
  std::optional<Refinement> refinement;
  std::optional<Index> bytes_moved;
  std::optional<Index> resumed_from_column;
  Seconds seconds;
  std::optional<double> gflops;
  std::optional<double> backward_error;
  std::optional<double> residual_norm;
  std::optional<Spectrum> spectrum;  ///< Only `rubato eig` has it, and then no `method`.
  std::optional<double> orthogonality;
  std::optional<double> rcond;
  std::optional<double> log_abs_det;
  std::vector<std::string> warnings;
  std::vector<RankInfo> ranks;
  std::vector<std::optional<TimeSpent>> time_spent;  ///< By each of them, if A was factored.
  std::optional<Energy> energy;                      ///< Of factoring.
  std::optional<PowerReport> power;
  std::optional<std::string> failure;  ///< Why there is no solution.

  /// Collective. Adds what the context has to tell of the run.
  void close(const Context& context) {
    warnings.insert(warnings.begin(), context.warnings().begin(), context.warnings().end());
    ranks = context.ranks();
  }
};

Json to_json(const Report& report);
std::string summary(const Report& report, const Job& job);
std::string eig_summary(const Report& report, const Request& request);

}  // namespace rubato::app
