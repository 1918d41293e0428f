// The environment variables that decide where a call runs, and the rule that applies them.
#pragma once

#include "bindings/scalapack/routines.hpp"

namespace rubato::scalapack {

/// Returns a variable's value, which is "" if it is unset.
const char* text_of(const char* variable);

/// Returns true if a variable is set to anything but 0.
bool is_on(const char* variable);

/// Returns a variable's value, or -1 if that is not a whole number from 0 to `limit`.
Index order_from(const char* variable, Index default_order, Index limit);

/// Returns RUBATO_GPU_ORDER, or -1 if it is invalid.
Index gpu_order();

enum class Forwarding { automatic, never, invalid };

/// Returns RUBATO_FORWARD.
Forwarding forwarding();

/// Where Rubato is expected to beat the program's own library, or has been asked to do the work.
struct Gain {
  bool on_cpus;
  bool on_gpus;
  /// The call has the size for a GPU. Only a RUBATO_GPU_ORDER below the default changes this.
  bool is_large;
};

/// The result follows from the call's global arguments and the environment alone.
Gain gain_of(const Request& request, const BlacsGrid& grid);

}  // namespace rubato::scalapack
