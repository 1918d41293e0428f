// Does a dry run of every rank of a scenario, and records its schedule with a machine's costs.
#pragma once

#include "machine/machine.hpp"
#include "power/model/workload.hpp"
#include "sim/record/rank_schedule.hpp"

namespace rubato::sim {

using dist::Scenario;

struct Recording {
  std::vector<RankSchedule> schedules;  ///< There is one for each rank.
  GridShape grid;
  Index steps;                              ///< No label has a later step.
  std::optional<power::Workload> workload;  ///< The eigensolver has none.
};

/// Records the ranks in parallel, on all cores.
Recording record(const Scenario& scenario, const Machine& machine);

}  // namespace rubato::sim
