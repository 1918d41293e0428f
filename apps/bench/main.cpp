// Parses the command line of rubato-bench, and starts the benchmark that it names.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>

#include "bench/calibrate/calibrate.hpp"
#include "bench/kernels/kernel_benchmark.hpp"
#include "bench/routines/routine_benchmark.hpp"
#include "bench/survey/survey.hpp"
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
          ->type_name("cusolver|scalapack|drop-in|lapack|in-core|full|native|lu|traced|observed");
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

CLI::App* add_survey_flags(CLI::App& cli, SurveyRequest& survey) {
  CLI::App* group = cli.add_option_group("Survey");
  group->add_option("--seed", survey.seed, "The seed of the cases")->capture_default_str();
  group->add_option("--cases", survey.cases, "The number of cases")
      ->check(app::positive())
      ->capture_default_str();
  group->add_option("--routines", survey.routines, "Draw only these routines")
      ->delimiter(',')
      ->type_name("NAME,...");
  group->add_option("--interfaces", survey.interfaces, "Draw only library, drop-in or command")
      ->delimiter(',')
      ->type_name("NAME,...");
  group->add_option("--python", survey.python, "The interpreter that has NumPy or CuPy")
      ->capture_default_str();
  return group;
}

void add_flags(CLI::App& cli, Request& request) {
  cli.add_option(
         "routine", request.routines,
         "Any of cholesky, lu, qr, qrcp, ldl, ldl-saddle, cholesky-solve, lu-solve, least-squares, "
         "cholesky-inverse, eig, eig-pair, eigenvalues, svd, solve, substitute, gemm, hemm, herk, "
         "trmm, trsm, and mixed, "
         "which is mixed-random, mixed-spd and mixed-kernel; or one kernel: swap, geqrt, panel or "
         "apply-q; or survey, which draws cases from a seed; or calibrate, which writes a machine "
         "file for rubato-sim")
      ->delimiter(',')
      ->type_name("NAME,...")
      ->required();
  add_sizes(cli, "-n", request.sizes, "The orders of the matrices, or the survey's bound");
  cli.add_option("-m", request.rows,
                 "The rows of A, for lu, qr, qrcp, least-squares, svd, gemm, geqrt and panel")
      ->check(app::positive());
  cli.add_option(
         "--nrhs", request.nrhs,
         "The columns of B (default: 1, or n for the BLAS), or the lowest eigenvectors to find")
      ->check(app::positive());
  add_choice<Uplo>(cli, "--uplo", request.uplo, {{"lower", Uplo::lower}, {"upper", Uplo::upper}},
                   "The triangle for Cholesky, LDL and the BLAS (default: lower)");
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
            "geqrt's inner block sizes (default: 64), or apply-q's bandwidths on a CPU");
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
  app::add_type_flag(cli, type, "The scalar type (default: d, or all in a survey)");
  bench::SurveyRequest survey;
  const CLI::App* survey_flags = bench::add_survey_flags(cli, survey);

  return app::run_program(argc, argv, cli, [&] {
    request.type = type.value_or(request.type);
    app::check_json_target(request.json);
    if (std::ranges::count(request.routines, "survey") > 0) {
      survey.type = type;
      if (cli.count("--repeats") == 0) request.repeats = bench::default_survey_repeats;
      return bench::run_survey(request, survey);
    }
    require(survey_flags->count_all() == 0,
            "only survey takes --seed, --cases, --routines, --interfaces and --python");
    if (bench::requests_calibration(request)) return bench::run_calibration(request);
    require(!request.sizes.empty(), "-n is required (see --help)");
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
