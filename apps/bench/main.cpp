// Parses the command line of rubato-bench, and starts the benchmark that it names.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>

#include "bench/calibrate/calibrate.hpp"
#include "bench/kernels/kernel_benchmark.hpp"
#include "bench/routines/routine_benchmark.hpp"
#include "common/flags.hpp"
#include "common/json_output.hpp"
#include "common/program.hpp"
#include "rubato/error.hpp"

namespace rubato::bench {

namespace {

using app::add_sizes;

template <class Value, class Target>
void add_choice(CLI::App& cli, const std::string& flag, Target& target,
                const std::map<std::string, Value>& choices, const std::string& help) {
  cli.add_option_function<std::string>(
         flag, [&target, choices](const std::string& name) { target = choices.at(name); }, help)
      ->check(CLI::IsMember(choices));
}

void add_peer_flags(CLI::App& cli, Request& request) {
  CLI::Option* peer =
      cli.add_option("--peer", request.peer, "The library to time beside Rubato")
          ->type_name("cusolver|scalapack|lapack|in-core|full|native|traced|observed");
  app::add_grids(cli, "--peer-grids", request.peer_grids,
                 "ScaLAPACK's grids to search (default: all)")
      ->needs(peer);
  add_sizes(cli, "--peer-blocks", request.peer_blocks, "ScaLAPACK's blocks to search")
      ->capture_default_str()
      ->needs(peer);
  cli.add_option("--peer-routes", request.peer_routes,
                 "cuSOLVER's ways to try for mixed: direct, fp32, tf32, fp16 (default: all)")
      ->delimiter(',')
      ->type_name("NAME,...")
      ->needs(peer);
}

void add_flags(CLI::App& cli, Request& request) {
  cli.add_option(
         "routine", request.routines,
         "Any of cholesky, lu, qr, qrcp, eig, eigenvalues, solve, substitute, gemm, and mixed, "
         "which is mixed-random, mixed-spd and mixed-kernel; or one kernel: swap, geqrt, panel or "
         "apply-q; or calibrate, which writes a machine file for rubato-sim")
      ->delimiter(',')
      ->type_name("NAME,...")
      ->required();
  add_sizes(cli, "-n", request.sizes, "The orders of the matrices");
  cli.add_option("-m", request.rows,
                 "The rows of a tall matrix, for qr, qrcp, gemm, geqrt and panel")
      ->check(app::positive());
  add_choice<Uplo>(cli, "--uplo", request.uplo, {{"lower", Uplo::lower}, {"upper", Uplo::upper}},
                   "Cholesky's triangle (default: lower)");
  add_choice<Memory>(cli, "--resident", request.resident,
                     {{"device", Memory::device},
                      {"pinned", Memory::pinned},
                      {"pageable", Memory::host},
                      {"scratch", Memory::scratch}},
                     "Where the matrix lies (default: device if there is a GPU)");
  cli.add_option("--repeats", request.repeats, "Timed rounds, after one to warm up")
      ->check(app::positive())
      ->capture_default_str();
  add_sizes(cli, "--blocks", request.blocks,
            "Rubato's block sizes to compare, or for eig its bands");
  add_sizes(cli, "--inner", request.inner_blocks,
            "geqrt's inner block sizes (default: 64), or apply-q's diamond widths");
  cli.add_flag("--steps", request.steps, "Print each step's panel, update and wait times");
  cli.add_flag("--energy", request.energy, "Measure each call's joules too");
  cli.add_option("--json", request.json, "Write the results here; - for standard output")
      ->type_name("FILE");
  add_peer_flags(cli, request);
  app::add_setting_flags(cli, request.options);
}

}  // namespace

}  // namespace rubato::bench

int main(int argc, char** argv) {
  using namespace rubato;
  CLI::App cli("Times Rubato beside another library, and checks every answer.", "rubato-bench");
  bench::Request request;
  std::optional<ScalarType> type;
  bench::add_flags(cli, request);
  app::add_type_flag(cli, type, "The scalar type (default: d)");

  return app::run_program(argc, argv, cli, [&] {
    request.type = type.value_or(request.type);
    app::check_json_target(request.json);
    if (bench::requests_calibration(request)) return bench::run_calibration(request);
    require(!request.sizes.empty(), "-n is required (see --help)");
    if (request.rows && *request.rows < std::ranges::max(request.sizes)) {
      throw InvalidArgument("-m must be at least -n");
    }
    if (request.rows && !request.options.grid) {
      request.options.grid = suggest_grid(app::world_size(), *request.rows, request.sizes.front());
    }
    if (bench::requests_kernel(request)) return bench::run_kernel_benchmark(request);
    if (const auto all = std::ranges::find(request.routines, "mixed");
        all != request.routines.end())
      request.routines.insert(request.routines.erase(all),
                              {"mixed-random", "mixed-spd", "mixed-kernel"});
    bench::run_benchmark(request);
  });
}
