// Allocates temporary matrices in the best memory that has room for them.
#pragma once

#include "dist/redistribute/working.hpp"

namespace rubato::dist {

/// Returns a new matrix that is distributed like A. It is in the same memory as A if that leaves
/// enough for a workspace. Otherwise it falls back to host memory, and then to a scratch file. It
/// is collective.
Working temporary_like(Runtime& runtime, View a);

/// Returns a copy of A. It is in a working layout if that fits, and otherwise a `temporary_like`.
Working working_copy_of(Runtime& runtime, const View& a);

}  // namespace rubato::dist
