// Calls that a test can make fail on one rank. Linking this replaces the host's own.
#pragma once

#include <functional>
#include <string>

#include "rubato/error.hpp"
#include "rubato/types.hpp"

namespace rubato::test {

/// One kind of call, with a countdown. The call that finds it at 0 fails, and no other.
struct Fault {
  std::string name;
  /// Sets the countdown, and returns what was left of the one before.
  std::function<Index(Index)> set_countdown;
  /// Whether an error is of this fault's type and names its cause.
  std::function<bool(const Error&)> explains;
};

/// Of an array in host memory. Bookkeeping, under 32 KiB from `new`, is spared.
Fault allocation_fault();

/// Of opening, reading, writing, syncing or renaming a file in a folder, by MPI too.
Fault io_fault(const std::string& folder);

}  // namespace rubato::test
