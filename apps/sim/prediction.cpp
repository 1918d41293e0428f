#include "sim/prediction.hpp"

#include <cmath>

#include "rubato/layout.hpp"

namespace rubato::sim {

namespace {

/// The scripts grow with the steps of every rank, and beyond this would fill a workstation.
constexpr double most_rank_steps = 2e7;

void check(const Machine& machine, const Question& question) {
  require(!question.pivoting || question.method == Method::lu, "only lu takes --pivoting");
  const std::size_t states = machine.power ? machine.power->value.states.size() : 1;
  require(question.power_state < states, "the machine's power states go from 0 to ", states - 1);
  for (const GridShape grid : question.grids) {
    require(Index{grid.rows} * grid.cols == question.ranks, "a grid of ", to_string(grid),
            " is not for ", question.ranks, " ranks");
  }
}

Scenario scenario_for(const Machine& machine, const Question& question, Index n, GridShape grid,
                      std::optional<Index> block) {
  const local::Tuning& tuning = machine.is_gpu() ? local::gpu_tuning : local::cpu_tuning;
  return {.method = question.method,
          .type = static_cast<local::Type>(machine.type),
          .rows = n,
          .cols = n,
          .grid = grid,
          .block = std::min(block.value_or(tuning.block_for(grid, n, n, question.method)), n),
          .on_gpu = machine.is_gpu(),
          .tuning = tuning,
          .pivoting = question.pivoting.value_or(Pivoting::partial)};
}

/// The first rank has the largest share, and a diagonal block.
double bytes_needed(const Machine& machine, const Scenario& scenario) {
  const double share = local::bytes_of(scenario.type, scenario.rows, scenario.cols) /
                       scenario.grid.rows / scenario.grid.cols;
  if (share > machine.memory_bytes.value) return share;
  const double steps =
      std::ceil(static_cast<double>(scenario.cols) / static_cast<double>(scenario.block));
  require(steps * scenario.grid.rows * scenario.grid.cols <= most_rank_steps, "blocks of ",
          scenario.block, " make too many steps to simulate on so many ranks");
  return static_cast<double>(rehearse_memory(scenario, 0));
}

/// As the planner does, it pivots column by column if there is no room to gather a panel.
void fit(const Machine& machine, Scenario& scenario) {
  const bool gathers = scenario.method == Method::lu && scenario.pivoting == Pivoting::partial &&
                       scenario.grid.rows > 1;
  scenario.column_by_column =
      gathers && bytes_needed(machine, scenario) > machine.memory_bytes.value;
  const double bytes = bytes_needed(machine, scenario);
  if (bytes <= machine.memory_bytes.value) return;
  throw OutOfMemory(concat("on ", to_string(scenario.grid), " with blocks of ", scenario.block,
                           " a rank needs ", byte_text(bytes), " and has ",
                           byte_text(machine.memory_bytes.value)));
}

Prediction simulate(const Machine& machine, const Network& network, const Scenario& scenario,
                    std::size_t power_state) {
  const Power* power = machine.power ? &machine.power->value : nullptr;
  const double speed =
      power != nullptr ? power->states[power_state].speed / power->states[0].speed : 1;
  const Outcome outcome =
      replay(machine, network, scenario.grid, record_scripts(scenario, machine), speed);

  const double operations = operation_count(scenario.method, scenario.rows, scenario.cols,
                                            has_imaginary_part(scenario.type));
  Prediction prediction{scenario, outcome.seconds, operations / outcome.seconds / 1e9};
  for (const TimeSpent& spent : outcome.ranks) {
    const double busy = spent.panel + spent.update;
    RankPrediction rank{std::max(outcome.seconds - busy, 0.0), spent.panel, spent.update, {}};
    prediction.idle_share +=
        rank.idle_seconds / outcome.seconds / static_cast<double>(outcome.ranks.size());
    if (power != nullptr) {
      rank.joules = rank.idle_seconds * power->idle_watts + busy * power->states[power_state].watts;
      prediction.joules = prediction.joules.value_or(0) + *rank.joules;
    }
    prediction.ranks.push_back(rank);
  }
  return prediction;
}

}  // namespace

Answer predict(const Machine& machine, const Question& question) {
  check(machine, question);
  std::vector<GridShape> grids = question.grids;
  if (grids.empty()) grids.push_back(suggest_grid(question.ranks, question.n, question.n));
  std::vector<std::optional<Index>> blocks(question.blocks.begin(), question.blocks.end());
  if (blocks.empty()) blocks.emplace_back();

  Answer answer;
  std::vector<Scenario> scenarios;
  for (const GridShape grid : grids) {
    for (const std::optional<Index> block : blocks) {
      try {
        Scenario scenario = scenario_for(machine, question, question.n, grid, block);
        fit(machine, scenario);
        scenarios.push_back(scenario);
      } catch (const OutOfMemory& misfit) {
        answer.misfits.emplace_back(misfit.what());
      }
    }
  }
  if (scenarios.empty()) {
    throw OutOfMemory(answer.misfits.front() + "; out-of-core runs are not simulated");
  }

  const Network network(machine, grids);
  for (const Scenario& scenario : scenarios) {
    answer.predictions.push_back(simulate(machine, network, scenario, question.power_state));
  }
  std::ranges::stable_sort(answer.predictions, {}, &Prediction::seconds);
  if (!question.with_baseline) return answer;

  const Index side =
      std::max<Index>(std::llround(static_cast<double>(question.n) / std::sqrt(question.ranks)), 1);
  const Scenario alone = scenario_for(machine, question, side, {1, 1}, std::nullopt);
  const double rate = simulate(machine, network, alone, question.power_state).gflops;
  for (Prediction& each : answer.predictions)
    each.weak_efficiency = each.gflops / question.ranks / rate;
  return answer;
}

}  // namespace rubato::sim
