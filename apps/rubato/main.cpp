// Defines the command line of `rubato`, and dispatches to its commands.
#include <CLI/CLI.hpp>

#include "common/flags.hpp"
#include "common/program.hpp"
#include "eig_command.hpp"
#include "info_command.hpp"
#include "internal/settings.hpp"
#include "local/method.hpp"
#include "machine/power_file.hpp"
#include "rubato/error.hpp"
#include "solve_command.hpp"
#include "svd_command.hpp"

namespace rubato::app {
namespace {

void add_method_flag(CLI::App& command, std::optional<Method>& method) {
  std::map<std::string, std::optional<Method>> methods{{"auto", std::nullopt}};
  for (const MethodTraits& each : method_table) methods[std::string(each.name)] = each.method;
  command
      .add_option_function<std::string>(
          "--method", [&method, methods](const std::string& name) { method = methods.at(name); },
          "auto chooses from the values, and goes on to a stabler method if X is not accurate. "
          "ldl is for a symmetric or Hermitian A, and gives its inertia. qrcp finds the rank, and "
          "the solution of least norm")
      ->check(CLI::IsMember(methods).description(""))
      ->type_name("auto|cholesky|ldl|lu|qr|qrcp");
}

// An unset variable in a job script must not be mistaken for an omitted argument.
std::string refuse_empty(const std::string& name) {
  return name.empty() ? "the name is empty" : "";
}

CLI::Option* add_name(CLI::App& command, const char* flag, std::string& name, const char* kind,
                      const char* help) {
  return command.add_option(flag, name, help)->check(refuse_empty)->type_name(kind);
}

constexpr const char* help_on_a =
    "A .npy, Matrix Market or delimited text file; FILE.h5[:NAME] or FILE.mat[:NAME]; gen:random:N "
    "or :MxN, gen:spd:N, gen:kernel:N, gen:minij:N";

void add_common_flags(CLI::App& command, Request& request) {
  add_name(command, "--json", request.json, "FILE",
           "Write the report; - puts it alone on standard output");
  add_type_flag(command, request.type, "Float, double or their complex; by default from the data");
  command.add_flag_callback(
      "--no-check", [&request] { request.check = false; },
      "Skip the refinement, the condition and the estimate of the error");
}

void add_trace_and_dry_run_flags(CLI::App& command, Request& request) {
  CLI::Option* dry_run = command.add_flag(
      "--dry-run", request.dry_run, "Show the plan and the memory needed, and compute nothing");
  add_name(command, "--trace", request.trace, "FILE",
           "Write a Chrome trace of the work on all ranks")
      ->excludes(dry_run);
}

void add_factorization_flags(CLI::App& command, Request& request) {
  add_common_flags(command, request);
  add_trace_and_dry_run_flags(command, request);
  add_method_flag(command, request.method);
  CLI::Option* checkpoint =
      add_name(command, "--checkpoint", request.checkpoint, "DIR",
               "Keep checkpoints here, also on SIGUSR1 or SIGTERM, and go on from the last");
  command
      .add_option("--checkpoint-every", request.checkpoint_seconds,
                  "The working time between checkpoints; 1800 by default")
      ->type_name("SECONDS")
      ->needs(checkpoint);
  add_setting_flags(command, request.options);
  command
      .add_option_function<std::string>(
          "--machine",
          [&request](const std::string& path) {
            request.options.power_curve = sim::read_power_curve(path);
          },
          "A machine file, whose power curve replaces the assumed one")
      ->check(refuse_empty)
      ->type_name("FILE")
      ->excludes("--power-curve")
      ->group("Settings");
}

CLI::App& add_solve_command(CLI::App& cli, Request& request) {
  CLI::App& command = *cli.add_subcommand("solve", "Solve A X = B, or least squares");
  add_name(command, "A", request.a, "MATRIX", help_on_a);
  add_name(command, "B", request.b, "MATRIX",
           "The right-hand sides; by default A times a vector of ones");
  add_name(command, "-o,--output", request.output, "FILE",
           "Write X to a .npy, .mtx, .csv or .h5 file");
  CLI::Option* factors = add_name(command, "--factors", request.factors, "FILE",
                                  "What `rubato factor` wrote, in place of A");
  command.add_option("--max-rank", request.max_rank, "With qrcp: stop at this rank")
      ->check(CLI::Range(Index{1}, Index{1} << 40).description(""))
      ->type_name("K");
  add_factorization_flags(command, request);
  factors->excludes("--checkpoint")->excludes("--trace");
  return command;
}

CLI::App& add_factor_command(CLI::App& cli, Request& request) {
  CLI::App& command = *cli.add_subcommand("factor", "Factor A, to solve with later");
  request.goal = Goal::factors;
  add_name(command, "A", request.a, "MATRIX", help_on_a)->required();
  add_name(command, "-o,--output", request.output, "FILE", "Write the factors here");
  add_factorization_flags(command, request);
  command.get_option("--method")
      ->description("auto chooses from the values")
      ->type_name("auto|cholesky|lu|qr");
  // Factor files hold neither mixed precision nor a rank, so these are left out of the help.
  for (const char* flag : {"--precision", "--rank-tolerance"}) command.get_option(flag)->group("");
  return command;
}

void add_decomposition_flags(CLI::App& command, Request& common) {
  add_common_flags(command, common);
  command.get_option("--no-check")->description("Skip the check of the vectors");
  add_setting_flags(command, common.options);
  // These flags apply only to the factorizations. They are hidden from the help but accepted, so
  // that one set of flags serves all commands.
  for (const char* flag : {"--pivoting", "--rank-tolerance", "--precision", "--scratch", "--power",
                           "--clocks", "--max-slowdown", "--power-threshold", "--power-margin",
                           "--power-coverage", "--power-curve", "--gpu-lock", "--clock-socket"}) {
    command.get_option(flag)->group("");
  }
}

CLI::App& add_eig_command(CLI::App& cli, EigRequest& request) {
  CLI::App& command =
      *cli.add_subcommand("eig", "Find eigenvalues of a Hermitian A, and their vectors");
  Request& common = request.common;
  add_name(command, "A", common.a, "MATRIX", help_on_a)->required();
  add_name(command, "B", common.b, "MATRIX", "Positive definite, for A z = lambda B z");
  add_name(command, "-o,--output", common.output, "FILE", "Write the values, in ascending order");
  add_name(command, "--vectors", request.vectors, "FILE",
           "Find their vectors too, and write them here");
  command.add_flag("--with-vectors", request.with_vectors,
                   "Find and check the vectors, even without a file");
  add_name(command, "--range", request.range, "I:J", "Only these values, counting from 1");
  add_name(command, "--between", request.between, "LOW:HIGH",
           "Only the values above LOW, and up to HIGH")
      ->excludes("--range");
  add_trace_and_dry_run_flags(command, common);
  add_decomposition_flags(command, common);
  return command;
}

CLI::App& add_svd_command(CLI::App& cli, SvdRequest& request) {
  CLI::App& command = *cli.add_subcommand("svd", "Decompose A = U diag(S) V^H");
  Request& common = request.common;
  add_name(command, "A", common.a, "MATRIX", help_on_a)->required();
  add_name(command, "-o,--output", common.output, "FILE",
           "Write the singular values S, in descending order");
  add_name(command, "--left", request.left, "FILE", "Find the thin U too, and write it here");
  add_name(command, "--right", request.right, "FILE", "Find the thin V too, and write it here");
  add_decomposition_flags(command, common);
  return command;
}

CLI::App& add_info_command(CLI::App& cli, InfoRequest& request) {
  CLI::App& command =
      *cli.add_subcommand("info", "Show the build, ranks, cores, GPUs and transports");
  CLI::Option* check =
      command.add_flag("--check", request.check, "Also time each link, and solve a small system");
  command
      .add_option("--time-limit", request.time_limit,
                  "End the check with an error after this time; 180 by default")
      ->check(positive())
      ->type_name("SECONDS")
      ->needs(check);
  add_setting_flags(command, request.options);
  return command;
}

// Only flags are checked. An environment variable may be meant for other runs, and may differ
// between ranks.
void check_rank_flags(const CLI::App& command, const Request& request) {
  const auto pivoting = command.count("--pivoting") > 0 ? request.options.pivoting : std::nullopt;
  const bool pivots_columns = pivoting && is_of_columns(*pivoting);
  if (request.method != Method::qrcp) {
    if (!pivots_columns && command.count("--rank-tolerance") == 0 && !request.max_rank) return;
    throw InvalidArgument(
        "--rank-tolerance, --max-rank and exact or randomized pivoting need --method qrcp");
  }
  if (pivoting && !pivots_columns)
    throw InvalidArgument("--method qrcp takes exact or randomized pivoting");
}

void check_method_can_be_saved(const Request& request) {
  if (!request.method || traits_of(*request.method).can_be_saved) return;
  if (request.goal == Goal::solution && request.checkpoint.empty()) return;
  throw InvalidArgument("--method " + to_string(*request.method) +
                        " writes neither factors nor checkpoints");
}

void check_precision_flag(const CLI::App& command, const Request& request) {
  if (command.count("--precision") == 0 || request.options.precision != Precision::mixed) return;
  if (request.has_factor_file())
    throw InvalidArgument("--precision mixed needs A itself to solve with, and so no factor file");
}

// Checks for missing operands. With --factors, the only matrix on the command line is B.
Request with_operands_resolved(Request request) {
  if (request.goal == Goal::factors && request.output.empty() && !request.dry_run) {
    throw InvalidArgument("--output is required (see --help)");
  }
  if (request.factors.empty()) {
    if (request.a.empty()) throw InvalidArgument("A is required (see --help)");
    return request;
  }
  if (request.a.empty() || !request.b.empty()) {
    throw InvalidArgument("with --factors, name the right-hand sides B and no A (see --help)");
  }
  std::swap(request.a, request.b);
  return request;
}

}  // namespace
}  // namespace rubato::app

int main(int argc, char** argv) {
  using namespace rubato::app;

  CLI::App cli("Dense linear systems, eigenvalues and the SVD on MPI ranks and GPUs", "rubato");
  cli.set_version_flag("--version", [] { return "rubato " + rubato::build_info().version; });
  cli.require_subcommand(0, 1);

  Request to_solve;
  const CLI::App& solve = add_solve_command(cli, to_solve);
  Request to_factor;
  const CLI::App& factor = add_factor_command(cli, to_factor);
  EigRequest to_eig;
  const CLI::App& eig = add_eig_command(cli, to_eig);
  SvdRequest to_svd;
  const CLI::App& svd = add_svd_command(cli, to_svd);

  InfoRequest to_info;
  const CLI::App& info = add_info_command(cli, to_info);

  cli.allow_extras();  // This comes last, because a command that is added later would inherit it.

  return run_program(argc, argv, cli, [&] {
    const std::string expected = "expected a command: solve, factor, eig, svd or info (see --help)";
    if (cli.remaining_size() > 0)
      throw rubato::InvalidArgument(cli.remaining().front() + ": " + expected);
    check_rank_flags(solve, to_solve);
    check_rank_flags(factor, to_factor);
    check_method_can_be_saved(to_solve);
    check_method_can_be_saved(to_factor);
    check_precision_flag(solve, to_solve);
    check_precision_flag(factor, to_factor);
    if (solve.parsed()) return run_solve(with_operands_resolved(to_solve));
    if (factor.parsed()) return run_solve(with_operands_resolved(to_factor));
    if (eig.parsed()) return run_eig(to_eig);
    if (svd.parsed()) return run_svd(to_svd);
    if (info.parsed()) return run_info(to_info);
    throw rubato::InvalidArgument(expected);
  });
}
