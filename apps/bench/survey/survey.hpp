// Times cases that are drawn from a seed, each beside the best peer at hand, to find the slow ones.
#pragma once

#include <cstdint>

#include "bench/harness/request.hpp"

namespace rubato::bench {

inline constexpr int default_survey_repeats = 3;

/// The survey's own flags. A filter that is empty allows everything.
struct SurveyRequest {
  std::uint64_t seed = 1;
  int cases = 100;
  std::vector<std::string> routines;
  std::vector<std::string> interfaces;
  std::optional<ScalarType> type;
  std::string python = "python3";
};

/// Collective over MPI_COMM_WORLD. Writes the whole report, and then throws if any case failed.
void run_survey(const Request& request, const SurveyRequest& survey);

}  // namespace rubato::bench
