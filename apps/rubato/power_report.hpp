// The part of a report that is about energy and clocks.
#pragma once

#include "report.hpp"

namespace rubato::app {

/// To a report that has its ranks.
void add_energy_and_power(Json& json, const Report& report);

/// Labels and their text, for the summary.
std::vector<std::pair<const char*, std::string>> power_lines(const Report& report);

}  // namespace rubato::app
