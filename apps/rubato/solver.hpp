// The stages of a run: read, factor, solve, check and write.
#pragma once

#include "job.hpp"
#include "report.hpp"
#include "rubato/storage.hpp"

namespace rubato::app {

/// Collective over MPI_COMM_WORLD. After a numerical failure, which the report names, nothing has
/// been written.
void carry_out(const Context& context, const Job& job, const Room& room,
               const FactorOptions& options, Report& report);

}  // namespace rubato::app
