// All that a process loads until it calls one of the routines. It needs the C library alone, so a
// site can preload it into programs that have nothing to do with MPI.
#pragma once

#include "bindings/scalapack/request.hpp"

namespace rubato::scalapack {

/// Returns `info`. `symbol` is the routine's, such as "pdgetrf_".
int serve(const char* symbol, const Request& request);

}  // namespace rubato::scalapack
