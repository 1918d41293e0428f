// Runs the eigensolver's stages without data, as dry_run.hpp does for a factorization. It leaves
// out the preparation of A and the hosts' part of the merges, and assumes that nothing deflates.
#pragma once

#include "dist/dry_run/dry_run.hpp"

namespace rubato::dist {

/// Returns the bytes of the back end's memory that a rank needs, with the caller's A and Z.
Index eigen_dry_run_memory(const Scenario& scenario, int rank);

void eigen_dry_run(const Scenario& scenario, int rank, ScheduleRecorder& recorder);

}  // namespace rubato::dist
