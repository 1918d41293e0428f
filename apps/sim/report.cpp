#include "sim/report.hpp"

#include <fmt/format.h>

#include "common/scalar_type.hpp"
#include "machine/machine_file.hpp"
#include "rubato/context.hpp"

namespace rubato::sim {

namespace {

using app::Json;

Json or_null(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

std::string percent(std::optional<double> share) {
  return share ? fmt::format("{:.1f}%", 100 * *share) : "-";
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
  return {{"simulated", true},
          {"method", to_string(scenario.method)},
          {"type", app::type_letter(machine.type)},
          {"m", scenario.rows},
          {"n", scenario.cols},
          {"grid", to_string(scenario.grid)},
          {"block", scenario.block},
          {"backend", to_string(machine.backend)},
          {"pivoting", scenario.method == Method::lu ? Json(to_string(scenario.pivoting)) : Json()},
          {"column_by_column", scenario.column_by_column},
          {"seconds", {{"factor", prediction.seconds}}},
          {"gflops", prediction.gflops},
          {"weak_efficiency", or_null(prediction.weak_efficiency)},
          {"idle_share", prediction.idle_share},
          {"joules", or_null(prediction.joules)},
          {"ranks", ranks}};
}

}  // namespace

std::string report_text(const Machine& machine, const std::vector<Prediction>& predictions) {
  const Scenario& scenario = predictions.front().scenario;
  const std::vector<std::string> assumed = fields_from(machine, Source::assumed);
  std::string text = fmt::format(
      "Simulated: {}{}, n = {}, type {}, on {} x {} ({})\nAssumed: {}\n\n",
      to_string(scenario.method),
      scenario.method == Method::lu ? fmt::format(", pivoting {}", to_string(scenario.pivoting))
                                    : "",
      scenario.cols, app::type_letter(machine.type), predictions.front().ranks.size(),
      machine.device, machine.name,
      assumed.empty() ? "nothing" : fmt::format("{}", fmt::join(assumed, ", ")));

  constexpr std::string_view row = "{:>7} {:>6} {:>10} {:>12} {:>16} {:>7} {:>10}{}\n";
  text += fmt::format(row, "grid", "block", "seconds", "GFLOP/s", "weak efficiency", "idle",
                      "joules", "");
  for (const Prediction& each : predictions) {
    text += fmt::format(row, to_string(each.scenario.grid), each.scenario.block,
                        fmt::format("{:.4g}", each.seconds), fmt::format("{:.1f}", each.gflops),
                        percent(each.weak_efficiency), percent(each.idle_share),
                        each.joules ? fmt::format("{:.4g}", *each.joules) : "-",
                        each.scenario.column_by_column ? "  column by column" : "");
  }
  return text;
}

Json report_json(const Machine& machine, const std::vector<Prediction>& predictions) {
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
            {"assumed", fields_from(machine, Source::assumed)}}},
          {"runs", runs}};
}

}  // namespace rubato::sim
