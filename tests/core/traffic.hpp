// What this rank has really handed to MPI's non-blocking calls, seen through its profiling
// interface.
#pragma once

#include "rubato/types.hpp"

namespace rubato::test {

/// A broadcast counts at its root for each receiver, and a sum as a reduction and a broadcast.
Index bytes_given_to_mpi();

}  // namespace rubato::test
