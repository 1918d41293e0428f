#include "sim/record/memory_fit.hpp"

#include <cmath>

#include "dist/eigen/eigen_dry_run.hpp"

namespace rubato::sim {

namespace {

using dist::Scenario;

/// A recording grows with ranks times steps, and beyond this limit would fill
/// a workstation's memory.
void check_length(const Scenario& scenario, double slabs) {
  constexpr double most_rank_steps = 2e7;
  const double panels =
      std::ceil(static_cast<double>(scenario.cols) / static_cast<double>(scenario.block));
  require(panels * (slabs + 1) / 2 * scenario.grid.rows * scenario.grid.cols <= most_rank_steps,
          "blocks of ", scenario.block, " make too many steps to simulate on so many ranks");
}

/// Rank 0 needs the most, since it has the largest local part and a diagonal block.
double bytes_needed(const Scenario& scenario) {
  return static_cast<double>(scenario.is_eigenproblem ? eigen_dry_run_memory(scenario, 0)
                                                      : dry_run_memory(scenario, 0));
}

void require_fit(const Scenario& scenario, double needed, double bytes) {
  if (needed <= bytes) return;
  throw OutOfMemory(concat("on ", to_string(scenario.grid), " with blocks of ", scenario.block,
                           " a rank needs ", byte_text(needed), " and has ", byte_text(bytes)));
}

double local_bytes(const Scenario& scenario) {
  return local::bytes_of(scenario.type, scenario.rows, scenario.cols) / scenario.grid.rows /
         scenario.grid.cols;
}

Scenario with_sizes_that_fit(Scenario scenario, double bytes) {
  for (const dist::SizeChoice choice : dist::size_choices) {
    scenario.sizes = choice;
    if (bytes_needed(scenario) <= bytes) break;
  }
  require_fit(scenario, bytes_needed(scenario), bytes);
  return scenario;
}

}  // namespace

Scenario fit_in_core(Scenario scenario, double bytes) {
  require_fit(scenario, local_bytes(scenario), bytes);
  check_length(scenario, 1);
  return with_sizes_that_fit(scenario, bytes);
}

Scenario fit_out_of_core(Scenario scenario, double bytes) {
  check_length(scenario, std::ceil(local_bytes(scenario) / bytes));
  scenario.slab_cycles = 1;
  scenario = with_sizes_that_fit(scenario, bytes);
  const Index all_cycles = local::ceil_div(scenario.cols, scenario.block * scenario.grid.cols);
  for (Scenario wider = scenario;
       ++wider.slab_cycles <= all_cycles && bytes_needed(wider) <= bytes;) {
    scenario = wider;
  }
  check_length(scenario, static_cast<double>(local::ceil_div(all_cycles, scenario.slab_cycles)));
  return scenario;
}

}  // namespace rubato::sim
