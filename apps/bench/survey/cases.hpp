// Draws the survey's cases.
#pragma once

#include <array>

#include "bench/survey/survey.hpp"

namespace rubato::bench {

/// The ways in which a user reaches Rubato.
enum class Interface { library, drop_in, command };
inline constexpr std::array all_interfaces{Interface::library, Interface::drop_in,
                                           Interface::command};

std::string name_of(Interface interface);

/// An interface, and the peer that it is timed beside.
struct Comparison {
  Interface interface = Interface::library;
  std::string peer;
  /// No case takes more operations than a real LU of this order, and no matrix takes more memory
  /// than that LU's in double precision.
  Index bound = 0;
};

struct Case {
  Comparison comparison;
  std::string routine;
  ScalarType type = ScalarType::float64;
  Index m = 0;
  Index n = 0;
  std::optional<Index> nrhs{};
};

/// The smallest bound under which every routine has cases in every type.
inline constexpr Index smallest_bound = 32;

/// Returns the names of the routines that the request allows and the interface has.
std::vector<std::string> routines_for(Interface interface, const SurveyRequest& survey);

/// The same arguments give the same cases. Each comparison must have at least one routine.
std::vector<Case> draw_cases(const SurveyRequest& survey,
                             const std::vector<Comparison>& comparisons);

}  // namespace rubato::bench
