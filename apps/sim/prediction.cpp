#include "sim/prediction.hpp"

#include <cmath>

#include "common/operation_counts.hpp"
#include "internal/settings.hpp"
#include "rubato/layout.hpp"
#include "rubato/plan.hpp"
#include "sim/record/memory_fit.hpp"

namespace rubato::sim {

namespace {

void check(const Machine& machine, const Query& query) {
  require(!query.pivoting || query.method == Method::lu, "only lu takes --pivoting");
  require(!is_of_columns(query.pivoting.value_or(Pivoting::partial)), "qrcp is not simulated");
  const std::size_t states = machine.power ? machine.power->value.states.size() : 1;
  require(query.power_state < states, "the machine's power states go from 0 to ", states - 1);
  require(query.power.strategies.empty() || states > 1 ||
              (machine.power && !query.power.exponents.empty()),
          "--power needs a machine with two power states, or with one and --exponents");
  require(machine.is_gpu() || !(query.host_panels || query.device_memory),
          "--panel host and --device-memory are for a machine with GPUs");
  require(!query.host_panels || machine.host_panel_flops,
          "--panel host needs the machine's host_panel_flops");
  if (query.is_eigenproblem) {
    require(machine.eigen_rates.has_value(),
            "the machine file has no eigen_rates; calibrate again");
    require(query.power.strategies.empty() && !query.host_panels && !query.device_memory,
            "eig takes no --power, --panel host or --device-memory");
  }
  for (const GridShape grid : query.grids) {
    require(Index{grid.rows} * grid.cols == query.ranks, "a grid of ", to_string(grid),
            " is not for ", query.ranks, " ranks");
  }
}

Scenario scenario_for(const Machine& machine, const Query& query, Index n, const GridChoice& choice,
                      std::optional<Index> block) {
  const local::Tuning& tuning = machine.is_gpu() ? local::gpu_tuning : local::cpu_tuning;
  const GridShape grid = choice.shape;
  const bool can_emulate =
      machine.is_gpu() && machine.kernels.value.size() == local::calibrated_kernel_count;
  require(can_emulate || query.arithmetic != Arithmetic::emulated,
          "the machine file has no times for emulated arithmetic");
  const local::Purpose purpose{.method = query.method,
                               .is_hybrid = query.host_panels,
                               .arithmetic = can_emulate ? query.arithmetic : Arithmetic::native};
  return {
      .method = query.method,
      .type = local::type_of(machine.type),
      .rows = n,
      .cols = n,
      .grid = grid,
      .tile = choice.tile,
      .has_columns_within_nodes = choice.is_within_node(Line::column, machine.ranks_per_node.value),
      .block =
          std::min(block.value_or(tuning.block_for(
                       grid, n, n, query.is_eigenproblem ? std::nullopt : std::optional(purpose))),
                   n),
      .on_gpu = machine.is_gpu(),
      .tuning = tuning,
      .pivoting = query.pivoting.value_or(Pivoting::partial),
      .arithmetic = purpose.arithmetic,
      .host_panels = query.host_panels,
      .is_eigenproblem = query.is_eigenproblem};
}

Prediction simulate(const Machine& machine, const Network& network, const Scenario& scenario,
                    const Query& query) {
  const Recording recording = record(scenario, machine);
  const NoiseSamples noise(query.disturbance, narrow(recording.schedules.size()), recording.steps);
  const Setup setup{machine, network, recording, noise};
  const Power* power = machine.power ? &machine.power->value : nullptr;
  const double clock =
      power != nullptr ? power->states[query.power_state].speed / power->states[0].speed : 1;
  const auto [outcome, trials] = query.power.strategies.empty()
                                     ? Comparison{replay(setup, clock), {}}
                                     : compare_strategies(setup, query.power);

  const bool is_complex = has_imaginary_part(scenario.type);
  const double operations =
      scenario.is_eigenproblem
          ? app::eig_operations(scenario.rows, is_complex, scenario.rows)
          : operation_count(scenario.method, scenario.rows, scenario.cols, is_complex);
  Prediction prediction{scenario, outcome.seconds, operations / outcome.seconds / 1e9};
  prediction.trials = trials;
  // The ranks that the grid leaves out are idle throughout.
  std::vector<TimeSpent> all_spent = outcome.ranks;
  all_spent.resize(query.ranks);
  for (const TimeSpent& spent : all_spent) {
    const double busy = spent.busy();
    RankPrediction rank{std::max(outcome.seconds - busy, 0.0), spent.panel, spent.update, {}};
    prediction.idle_share += rank.idle_seconds / outcome.seconds / query.ranks;
    if (power != nullptr) {
      rank.joules = rank.idle_seconds * power->idle_watts + busy * power::busy_watts(*power, clock);
      prediction.joules = prediction.joules.value_or(0) + *rank.joules;
    }
    prediction.ranks.push_back(rank);
  }
  return prediction;
}

}  // namespace

Results predict(const Machine& machine, const Query& query) {
  check(machine, query);
  const dist::GridRequest request{query.ranks,
                                  machine.ranks_per_node.value,
                                  query.n,
                                  query.n,
                                  query.method,
                                  local::type_of(machine.type),
                                  machine.memory_bytes.value};
  std::vector<GridChoice> grids;
  for (const GridShape grid : query.grids) grids.push_back(place_ranks(request, grid));
  // As in the library, a cap on the memory keeps all ranks at work.
  if (grids.empty())
    grids.push_back(machine.is_gpu() && !query.device_memory && !query.is_eigenproblem
                        ? choose_gpu_grid(request)
                        : place_ranks(request, suggest_grid(query.ranks, query.n, query.n)));
  if (const auto& straggler = query.disturbance.straggler) {
    require(straggler->rank < grids.front().ranks(), "there is no rank ", straggler->rank,
            " to straggle");
  }
  std::vector<std::optional<Index>> blocks(query.blocks.begin(), query.blocks.end());
  if (blocks.empty()) blocks.emplace_back();

  Results results;
  std::vector<Scenario> scenarios;
  for (const GridChoice& grid : grids) {
    for (const std::optional<Index> block : blocks) {
      try {
        const Scenario requested = scenario_for(machine, query, query.n, grid, block);
        scenarios.push_back(query.device_memory
                                ? fit_out_of_core(requested, *query.device_memory)
                                : fit_in_core(requested, machine.memory_bytes.value));
      } catch (const OutOfMemory& error) {
        results.skipped.emplace_back(error.what());
      }
    }
  }
  if (scenarios.empty()) {
    const bool could_spill = machine.is_gpu() && !query.device_memory && !query.is_eigenproblem;
    throw OutOfMemory(results.skipped.front() +
                      (could_spill ? "; --device-memory simulates a run out of core" : ""));
  }

  const Network network(machine, grids);
  for (const Scenario& scenario : scenarios) {
    results.predictions.push_back(simulate(machine, network, scenario, query));
  }
  std::ranges::stable_sort(results.predictions, {}, &Prediction::seconds);
  if (!query.with_baseline) return results;

  const Index side =
      std::max<Index>(std::llround(static_cast<double>(query.n) / std::sqrt(query.ranks)), 1);
  const Query plain{.method = query.method,
                    .is_eigenproblem = query.is_eigenproblem,
                    .pivoting = query.pivoting,
                    .arithmetic = query.arithmetic,
                    .power_state = query.power_state};
  const Scenario alone = scenario_for(machine, plain, side, {{1, 1}, {1, 1}}, std::nullopt);
  const double rate = simulate(machine, network, alone, plain).gflops;
  for (Prediction& each : results.predictions)
    each.weak_efficiency = each.gflops / query.ranks / rate;
  return results;
}

}  // namespace rubato::sim
