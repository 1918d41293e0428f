// Reports the survey's cases, the worst first, as a table and as JSON.
#pragma once

#include "bench/harness/result.hpp"
#include "bench/survey/cases.hpp"

namespace rubato::bench {

/// A case has either the samples of both libraries, or an error.
struct Outcome {
  Case drawn;
  Result ours{};
  Result theirs{};
  std::string error{};
  bool is_skipped = false;  ///< True if the error is only that the peer lacks the routine.

  bool has_failed() const {
    return error.empty() ? !ours.passed() || !theirs.passed() : !is_skipped;
  }

  /// Returns the median of the peer's time over Rubato's, if both gave right answers.
  std::optional<double> ratio() const {
    const std::optional<Spread> speedup = ours.speedup();
    return speedup && !has_failed() ? std::optional(speedup->median) : std::nullopt;
  }
};

/// Returns the columns of the table that identify a case.
std::string text_of(const Case& drawn);

/// Collective. Prints the table and writes the JSON, and then throws if any case failed.
void report_survey(const Request& request, const SurveyRequest& survey, const Context& context,
                   std::vector<Outcome> outcomes);

}  // namespace rubato::bench
