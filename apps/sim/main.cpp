// rubato-sim: predicts a factorization on a machine.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <iostream>
#include <set>

#include "common/program.hpp"
#include "machine/machine_file.hpp"
#include "machine/other_type.hpp"
#include "sim/flags.hpp"
#include "sim/report.hpp"

namespace rubato::sim {

namespace {

namespace fs = std::filesystem;

std::string find_machine(const std::string& name) {
  std::error_code unknown;
  if (name.find('/') != std::string::npos || fs::is_regular_file(name, unknown)) return name;
  const fs::path folder =
      fs::read_symlink("/proc/self/exe", unknown).parent_path() / RUBATO_MACHINES;
  std::set<std::string> shipped;
  for (const auto& file : fs::directory_iterator(folder, unknown))
    shipped.insert(file.path().stem());
  if (shipped.contains(name)) return folder / (name + ".json");
  require(fs::exists(name, unknown), "cannot read ", name,
          ": it is neither a file nor one of the shipped machines, which are ",
          fmt::format("{}", fmt::join(shipped, ", ")));
  return name;
}

void run(const Request& request) {
  require(app::world_size() == 1, "rubato-sim is one process; --ranks says how many it simulates");
  app::check_json_target(request.json);
  const std::string file = find_machine(request.machine);
  std::error_code missing;
  require(!fs::equivalent(file, request.json, missing), request.json,
          ": is an input, and would be overwritten");
  Machine machine = read_machine(file);
  if (request.type) machine = in_type(std::move(machine), *request.type);
  const Results results = predict(machine, request.full_query());
  for (const std::string& reason : results.skipped) app::print_warning("left out: " + reason);
  if (request.json != "-")
    std::cout << report_text(machine, request.query.power, results.predictions);
  app::write_json(request.json, report_json(machine, request.query.power, results.predictions));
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
