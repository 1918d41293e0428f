// SIGUSR1 and SIGTERM, as a scheduler sends them before a job's time is up.
#pragma once

#include "rubato/storage.hpp"

namespace rubato::app {

/// From now on the two signals do not end the process, and are only remembered.
void catch_stop_signals();

/// While it lives, those signals ask a checkpoint to stop, and so does one that came before.
class StopOnSignal {
 public:
  explicit StopOnSignal(const Checkpoint& checkpoint);
  StopOnSignal(const StopOnSignal&) = delete;
  StopOnSignal& operator=(const StopOnSignal&) = delete;
  ~StopOnSignal();
};

}  // namespace rubato::app
