// Describes a machine's assumed figures in words, for the reports.
#pragma once

#include "machine/machine.hpp"

namespace rubato::sim {

/// Returns a sentence, with the value, for each figure that is assumed.
std::vector<std::string> assumptions_of(const Machine& machine);

}  // namespace rubato::sim
