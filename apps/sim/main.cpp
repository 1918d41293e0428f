// rubato-sim: predicts a factorization on a machine.
#include <CLI/CLI.hpp>
#include <filesystem>
#include <iostream>

#include "common/program.hpp"
#include "machine/machine_file.hpp"
#include "sim/flags.hpp"
#include "sim/report.hpp"

namespace rubato::sim {

namespace {

std::string find_machine(const std::string& name) {
  namespace fs = std::filesystem;
  std::error_code unknown;
  const fs::path shipped = fs::read_symlink("/proc/self/exe", unknown).parent_path() /
                           RUBATO_MACHINES / (name + ".json");
  const bool is_bare = name.find('/') == std::string::npos && !fs::is_regular_file(name, unknown);
  return is_bare && fs::exists(shipped, unknown) ? shipped.string() : name;
}

void run(const Request& request) {
  require(app::world_size() == 1, "rubato-sim is one process; --ranks says how many it simulates");
  app::check_json_target(request.json);
  const Machine machine = read_machine(find_machine(request.machine));
  const Answer answer = predict(machine, request.whole_question());
  for (const std::string& misfit : answer.misfits) app::print_warning("left out: " + misfit);
  if (request.json != "-")
    std::cout << report_text(machine, request.question.power, answer.predictions);
  app::write_json(request.json, report_json(machine, request.question.power, answer.predictions));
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
