// Measures the rates of the eigensolver's own kernels, from the times of its stages.
#pragma once

#include "machine/machine.hpp"
#include "rubato/context.hpp"

namespace rubato::bench {

/// Every rank solves two problems of its own, whose orders follow from the most rows of a rank's
/// share, and gets the slowest rank's rates. It is collective.
sim::EigenRates time_eigen_kernels(const Context& context, ScalarType type, Index extent);

}  // namespace rubato::bench
