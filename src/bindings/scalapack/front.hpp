// The front end, which decides whether Rubato keeps a call or forwards it to the program's own
// library. The first call that it keeps loads the engine. The front end needs only the C library,
// so a site can preload it into programs that do not use MPI.
#pragma once

#include "bindings/scalapack/forward.hpp"

namespace rubato::scalapack {

/// Carries out a call, and sets its INFO. `request` describes `arguments`.
void handle(Symbol& symbol, std::initializer_list<const void*> arguments, const Request& request);

}  // namespace rubato::scalapack
