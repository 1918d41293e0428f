#include "sim/report.hpp"

#include <fmt/format.h>

#include "common/scalar_type.hpp"
#include "machine/assumptions.hpp"
#include "machine/machine_file.hpp"
#include "rubato/context.hpp"

namespace rubato::sim {

namespace {

using app::Json;
using app::or_null;

std::string percent(std::optional<double> fraction) {
  return fraction ? fmt::format("{:.1f}%", 100 * *fraction) : "-";
}

std::string routine_of(const Scenario& scenario) {
  return scenario.is_eigenproblem ? "eig" : to_string(scenario.method);
}

const char* name_of(Strategy strategy) {
  return strategy_names[static_cast<std::size_t>(strategy)];
}

std::string table_of(const PowerQuery& power, const Prediction& prediction) {
  constexpr std::string_view row = "{:>9} {:>8} {:>10} {:>8} {:>6}";
  std::string text = fmt::format("\nSimulated energy on {} with blocks of {}\n",
                                 to_string(prediction.scenario.grid), prediction.scenario.block);
  text += fmt::format(row, "power", "switch", "seconds", "slower", "clock");
  for (const double exponent : power.exponents)
    text += fmt::format("{:>15}", fmt::format("saved, f^{}", exponent));
  text += power.exponents.empty() ? fmt::format("{:>15}\n", "saved") : "\n";
  for (const Trial& trial : prediction.trials) {
    text += fmt::format(
        row, name_of(trial.strategy),
        trial.switch_seconds ? fmt::format("{:g} ms", 1e3 * *trial.switch_seconds) : "-",
        fmt::format("{:.4g}", trial.seconds), fmt::format("{:.2f}%", 100 * trial.slowdown),
        fmt::format("{:.2f}", trial.mean_clock));
    for (const double saved : trial.saved) text += fmt::format("{:>15}", percent(saved));
    text += '\n';
  }
  return text;
}

Json json_of(const Trial& trial) {
  return {{"mode", name_of(trial.strategy)},
          {"switch_seconds", or_null(trial.switch_seconds)},
          {"seconds", trial.seconds},
          {"slowdown", trial.slowdown},
          {"mean_clock", trial.mean_clock},
          {"joules", trial.joules},
          {"saved", trial.saved},
          {"estimate", trial.estimate ? Json{{"slowdown", trial.estimate->slowdown},
                                             {"saved", trial.estimate->least_saved}}
                                      : Json()},
          {"planning_shares", trial.planning_shares}};
}

Json json_of(const Machine& machine, const Prediction& prediction) {
  const Scenario& scenario = prediction.scenario;
  Json ranks = Json::array();
  for (const RankPrediction& rank : prediction.ranks) {
    ranks.push_back({{"idle_seconds", rank.idle_seconds},
                     {"panel_seconds", rank.panel_seconds},
                     {"update_seconds", rank.update_seconds},
                     {"joules", or_null(rank.joules)}});
  }
  Json trials = Json::array();
  for (const Trial& trial : prediction.trials) trials.push_back(json_of(trial));
  return {{"simulated", true},
          {"method", routine_of(scenario)},
          {"type", app::type_letter(machine.type)},
          {"m", scenario.rows},
          {"n", scenario.cols},
          {"grid", to_string(scenario.grid)},
          {"block", scenario.block},
          {"backend", to_string(machine.backend)},
          {"pivoting", scenario.method == Method::lu ? Json(to_string(scenario.pivoting)) : Json()},
          {"column_by_column", is_column_by_column(scenario)},
          {"host_panels", scenario.host_panels},
          {"out_of_core", scenario.slab_cycles > 0},
          {"seconds", {{"factor", prediction.seconds}}},
          {"gflops", prediction.gflops},
          {"weak_efficiency", or_null(prediction.weak_efficiency)},
          {"idle_share", prediction.idle_share},
          {"joules", or_null(prediction.joules)},
          {"strategies", trials},
          {"ranks", ranks}};
}

}  // namespace

std::string report_text(const Machine& machine, const PowerQuery& power,
                        const std::vector<Prediction>& predictions) {
  const Scenario& scenario = predictions.front().scenario;
  std::string text = fmt::format(
      "Simulated: {}{}, n = {}, type {}, on {} x {} ({})\n\n", routine_of(scenario),
      scenario.method == Method::lu ? fmt::format(", pivoting {}", to_string(scenario.pivoting))
                                    : "",
      scenario.cols, app::type_letter(machine.type), predictions.front().ranks.size(),
      machine.device, machine.name);

  constexpr std::string_view row = "{:>7} {:>6} {:>10} {:>12} {:>16} {:>7} {:>10}\n";
  text +=
      fmt::format(row, "grid", "block", "seconds", "GFLOP/s", "weak efficiency", "idle", "joules");
  for (const Prediction& each : predictions) {
    text += fmt::format(row, to_string(each.scenario.grid), each.scenario.block,
                        fmt::format("{:.4g}", each.seconds), fmt::format("{:.1f}", each.gflops),
                        percent(each.weak_efficiency), percent(each.idle_share),
                        each.joules ? fmt::format("{:.4g}", *each.joules) : "-");
  }
  for (const Prediction& each : predictions) {
    if (!each.trials.empty()) text += table_of(power, each);
  }
  const std::vector<std::string> assumed = assumptions_of(machine);
  text += assumed.empty() ? "\nAssumed: nothing\n"
                          : fmt::format("\nAssumed:\n  {}\n", fmt::join(assumed, "\n  "));
  return text;
}

Json report_json(const Machine& machine, const PowerQuery& power,
                 const std::vector<Prediction>& predictions) {
  Json runs = Json::array();
  for (const Prediction& prediction : predictions) runs.push_back(json_of(machine, prediction));
  return {{"schema", 1},
          {"simulated", true},
          {"version", build_info().version},
          {"machine",
           {{"name", machine.name},
            {"device", machine.device},
            {"ranks_per_node", machine.ranks_per_node.value},
            {"measured", fields_from(machine, Source::measured)},
            {"assumed", fields_from(machine, Source::assumed)},
            {"assumptions", assumptions_of(machine)}}},
          {"exponents", power.exponents},
          {"runs", runs}};
}

}  // namespace rubato::sim
