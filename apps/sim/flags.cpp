#include "sim/flags.hpp"
#include "common/grids.hpp"

#include <CLI/CLI.hpp>

namespace rubato::sim {

namespace {

constexpr int most_ranks = 16384;

/// CLI::Range would let NaN through.
CLI::Validator from_to(double least, double most) {
  const auto check = [=](const std::string& text) {
    double value = 0;
    const bool holds = CLI::detail::lexical_cast(text, value) && value >= least && value <= most;
    return holds ? "" : concat(text, " is not from ", least, " to ", most);
  };
  return {check, ""};
}

CLI::Option* as_list(CLI::Option* option) {
  return option->delimiter(',')->allow_extra_args(false);
}

void add_run_flags(CLI::App& cli, Request& request) {
  Query& query = request.query;
  const std::map<std::string, Method> methods{
      {"cholesky", Method::cholesky}, {"lu", Method::lu}, {"qr", Method::qr}, {"eig", Method::qr}};
  cli.add_option_function<std::string>(
         "routine",
         [&query, methods](const std::string& name) {
           query.method = methods.at(name);
           query.is_eigenproblem = name == "eig";
         },
         "The factorization, or the eigensolver with all vectors")
      ->check(CLI::IsMember(methods))
      ->required();
  cli.add_option("-n", query.n, "The order of the matrix")->check(app::positive())->required();
  cli.add_option("--ranks", query.ranks, "How many ranks to simulate")
      ->check(from_to(1, most_ranks))
      ->required();
  cli.add_option("--machine", request.machine, "A machine file, or the shipped 4xh100 or 8xh100")
      ->type_name("FILE")
      ->required();
  app::add_type_flag(cli, request.type,
                     "By default the machine's; for another, its kernels' times are scaled");
  app::add_setting_flag(cli, request.settings, "pivoting",
                        "How LU chooses its pivots; partial by default")
      ->type_name("partial|tournament|none");
  app::add_setting_flag(cli, request.settings, "panel");
  app::add_setting_flag(cli, request.settings, "arithmetic");
  app::add_setting_flag(cli, request.settings, "device-memory",
                        "Run out of core, from pinned memory, with so much of each GPU's");
  app::add_sizes(cli, "--blocks", query.blocks,
                 "Block sizes to compare (default: Rubato's choice)");
  CLI::Option* grids =
      app::add_grids(cli, "--grids", query.grids, "Grids to compare (default: Rubato's choice)");
  cli.add_flag("--all-grids", request.all_grids, "Compare every grid of the ranks")
      ->excludes(grids);
  cli.add_flag_callback(
      "--no-baseline", [&] { query.with_baseline = false; },
      "Leave out the efficiency, and the run on one rank that it takes");
  cli.add_option("--json", request.json, "Write the predictions here; - for standard output")
      ->type_name("FILE");
}

Straggler straggler_from(const std::string& text) {
  std::istringstream in(text);
  int rank = 0;
  double slower = 0;
  double from = 0;
  double to = 100;
  const auto then = [&](double& value) { return in.get() == ',' && in >> value; };
  if (in >> rank && then(slower) && (in.eof() || (then(from) && then(to) && in.eof())) &&
      rank >= 0 && 0 <= slower && slower <= 99 && 0 <= from && from < to && to <= 100) {
    return {rank, 1 - slower / 100, from / 100, to / 100};
  }
  throw CLI::ValidationError("--straggler", text + " is not like 5,15 or 5,15,30,60");
}

void add_disturbance_flags(CLI::Option_group& group, Disturbance& disturbance) {
  const auto add_percent = [&](const char* flag, double& fraction, const char* help) {
    group
        .add_option_function<double>(
            flag, [&fraction](double value) { fraction = value / 100; }, help)
        ->check(from_to(0, 30))
        ->type_name("PERCENT");
  };
  add_percent("--spread", disturbance.spread, "The standard deviation of the ranks' speeds");
  add_percent("--noise", disturbance.noise, "And that of a rank's time, from step to step");
  group
      .add_option_function<std::string>(
          "--straggler",
          [&](const std::string& text) { disturbance.straggler = straggler_from(text); },
          "A rank that is so much slower, from one percentage of the steps to another")
      ->type_name("RANK,PERCENT[,FROM,TO]");
  group.add_option("--seed", disturbance.seed, "Of the spread and the noise")
      ->capture_default_str();
}

void add_power_flags(CLI::Option_group& group, Request& request) {
  PowerQuery& power = request.query.power;
  const std::vector<std::string> names(strategy_names.begin(), strategy_names.end());
  const auto take = [&power, names](const std::vector<std::string>& given) {
    for (const std::string& name : given) {
      power.strategies.push_back(
          static_cast<Strategy>(std::ranges::find(names, name) - names.begin()));
    }
  };
  CLI::Option* strategies = as_list(group.add_option_function<std::vector<std::string>>(
                                        "--power", take, "Ways to set the clocks, to compare"))
                                ->check(CLI::IsMember(names));
  as_list(group.add_option("--switch-seconds", power.switch_seconds,
                           "Times for a switch of clock (default: the machine's)"))
      ->check(from_to(1e-6, 1e3))
      ->needs(strategies);
  as_list(group.add_option(
              "--exponents", power.exponents,
              "Powers of the clock that busy watts follow (default: the machine's states)"))
      ->check(from_to(0, 10))
      ->needs(strategies);
  for (const char* name : {"max-slowdown", "power-threshold", "power-margin", "power-coverage"}) {
    app::add_setting_flag(group, request.settings, name)->needs(strategies);
  }
  group
      .add_option("--power-state", request.query.power_state,
                  "Run all ranks in this one of the machine's")
      ->check(from_to(0, 1000))
      ->excludes(strategies)
      ->capture_default_str();
}

}  // namespace

Query Request::full_query() const {
  Query whole = query;
  whole.pivoting = settings.pivoting;
  whole.arithmetic = settings.arithmetic.value_or(Arithmetic::automatic);
  whole.host_panels = settings.panel == PanelPlacement::host;
  whole.device_memory = settings.device_memory;
  whole.power.policy = power::Policy(settings);
  if (all_grids) std::ranges::copy(app::all_grids(whole.ranks), std::back_inserter(whole.grids));
  return whole;
}

void add_flags(CLI::App& cli, Request& request) {
  add_run_flags(cli, request);
  add_disturbance_flags(*cli.add_option_group("Disturbances"), request.query.disturbance);
  add_power_flags(*cli.add_option_group("Energy"), request);
}

}  // namespace rubato::sim
