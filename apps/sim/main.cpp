// rubato-sim: the command line.
#include <CLI/CLI.hpp>
#include <filesystem>
#include <iostream>

#include "common/flags.hpp"
#include "common/program.hpp"
#include "machine/machine_file.hpp"
#include "sim/report.hpp"

namespace rubato::sim {

namespace {

struct Request {
  Question question;
  std::string machine;
  bool all_grids = false;
  std::string json;
};

void add_flags(CLI::App& cli, Request& request) {
  Question& question = request.question;
  const std::map<std::string, Method> methods{
      {"cholesky", Method::cholesky}, {"lu", Method::lu}, {"qr", Method::qr}};
  cli.add_option_function<std::string>(
         "routine",
         [&question, methods](const std::string& name) { question.method = methods.at(name); },
         "The factorization")
      ->check(CLI::IsMember(methods))
      ->required();
  cli.add_option("-n", question.n, "The order of the matrix")->check(app::positive())->required();
  cli.add_option("--ranks", question.ranks, "How many ranks to simulate")
      ->check(CLI::Range(1, 16384).description(""))
      ->required();
  cli.add_option("--machine", request.machine, "A machine file, or a shipped one such as 4xh100")
      ->type_name("FILE")
      ->required();
  cli.add_option_function<std::string>(
         "--pivoting",
         [&](const std::string& text) {
           question.pivoting = app::parse_setting("pivoting", text).pivoting;
         },
         "How LU chooses pivots (default: partial)")
      ->type_name("partial|tournament|none");
  app::add_sizes(cli, "--blocks", question.blocks,
                 "Block sizes to compare (default: Rubato's choice)");
  CLI::Option* grids =
      app::add_grids(cli, "--grids", question.grids, "Grids to compare (default: Rubato's choice)");
  cli.add_flag("--all-grids", request.all_grids, "Compare every grid of the ranks")
      ->excludes(grids);
  cli.add_option("--power-state", question.power_state,
                 "Run all ranks in this one of the machine's")
      ->check(CLI::Range(0, 1000).description(""))
      ->capture_default_str();
  cli.add_flag_callback(
      "--no-baseline", [&] { question.with_baseline = false; },
      "Leave out the efficiency, and the run on one rank that it takes");
  cli.add_option("--json", request.json, "Write the predictions here; - for standard output")
      ->type_name("FILE");
}

std::string find_machine(const std::string& name) {
  namespace fs = std::filesystem;
  std::error_code unknown;
  const fs::path shipped = fs::read_symlink("/proc/self/exe", unknown).parent_path() /
                           RUBATO_MACHINES / (name + ".json");
  const bool is_bare = name.find('/') == std::string::npos && !fs::is_regular_file(name, unknown);
  return is_bare && fs::exists(shipped, unknown) ? shipped.string() : name;
}

void run(Request& request) {
  require(app::world_size() == 1, "rubato-sim is one process; --ranks says how many it simulates");
  app::check_json_target(request.json);
  Question& question = request.question;
  for (int rows = 1; request.all_grids && rows <= question.ranks; ++rows) {
    if (question.ranks % rows == 0) question.grids.push_back({rows, question.ranks / rows});
  }
  const Machine machine = read_machine(find_machine(request.machine));
  const Answer answer = predict(machine, question);
  for (const std::string& misfit : answer.misfits) app::print_warning("left out: " + misfit);
  if (request.json != "-") std::cout << report_text(machine, answer.predictions);
  app::write_json(request.json, report_json(machine, answer.predictions));
}

}  // namespace

}  // namespace rubato::sim

int main(int argc, char** argv) {
  CLI::App cli("Predicts a factorization on a machine, by replaying Rubato's own schedule.",
               "rubato-sim");
  rubato::sim::Request request;
  rubato::sim::add_flags(cli, request);
  return rubato::app::run_program(argc, argv, cli, [&] { rubato::sim::run(request); });
}
