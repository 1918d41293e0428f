// Scales a machine's kernel times to a scalar type that it was not calibrated in.
#pragma once

#include "machine/machine.hpp"

namespace rubato::sim {

/// Returns the machine itself if it has that type. Otherwise its kernels become assumed.
Machine in_type(Machine machine, ScalarType type);

}  // namespace rubato::sim
