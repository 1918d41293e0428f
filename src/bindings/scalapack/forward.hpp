// Passes calls to the program's own library.
#pragma once

#include <initializer_list>

#include "bindings/scalapack/linkage.hpp"

namespace rubato::scalapack {

/// Calls the routine in the program's own library, which must have it. Every argument is a pointer,
/// so the width of the integers does not matter.
void call_own(Symbol& symbol, std::initializer_list<const void*> arguments);

/// Returns true while this thread is inside `call_own`. The calls that arrive then are parts of one
/// that Rubato has already left to the other library.
bool is_forwarding();

/// Collective. Does as `call_own`, adds the checks that Rubato's routine makes and ScaLAPACK's
/// lacks, and returns INFO.
int forward(Symbol& symbol, std::initializer_list<const void*> arguments, const Request& request,
            const BlacsGrid& grid);

}  // namespace rubato::scalapack
