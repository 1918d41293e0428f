// The speed of the library's own transport between two ranks.
#pragma once

#include <optional>

#include "dist/context/runtime.hpp"
#include "machine/machine.hpp"

namespace rubato::bench {

/// Collective. Between rank 0 and the first other rank that is on its node, or that is not. Nothing
/// if there is no such rank, or if the two share a GPU.
std::optional<sim::Link> time_link(dist::Runtime& runtime, bool within_node, int repeats);

}  // namespace rubato::bench
