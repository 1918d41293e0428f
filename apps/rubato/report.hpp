// The report of a run, and its two forms: JSON and a short summary for people.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/json_output.hpp"
#include "job.hpp"
#include "rubato/eigen.hpp"
#include "rubato/solve.hpp"
#include "rubato/trace.hpp"

namespace rubato::app {

/// Extends the library's report with the program's own fields. An unset field was not measured.
struct Report : SolveReport {
  ScalarType type = ScalarType::float64;
  Index m = 0;
  Index n = 0;
  Index nrhs = 0;
  Footprint needs;
  bool has_run = false;  ///< This is false after a dry run.
  std::optional<double> read_seconds;
  std::optional<double> write_seconds;
  std::optional<double> total_seconds;
  /// `rubato eig` and `rubato svd` each set one of these two, and `method` is then unused.
  std::optional<Spectrum> spectrum;
  std::optional<std::vector<double>> singular_values;
  std::optional<double> orthogonality;
  std::vector<RankInfo> ranks;
  std::vector<std::optional<TimeSpent>> time_spent;  ///< One for each rank, if A was factored.
  std::optional<std::string> failure;                ///< The reason why there is no solution.

  bool is_decomposition() const { return spectrum || singular_values; }

  /// Collective. Adds the context's warnings and its description of the ranks.
  void add_context(const Context& context) {
    warnings.insert(warnings.begin(), context.warnings().begin(), context.warnings().end());
    ranks = context.ranks();
  }
};

/// Rewrites a message from the library so that the options it recommends are spelled as flags.
std::string with_flags(const std::string& message);

Json to_json(const Report& report);
std::string summary(const Report& report, const Job& job);
std::string decomposition_summary(const Report& report, const Request& request);

}  // namespace rubato::app
