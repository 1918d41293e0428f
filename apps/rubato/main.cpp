// The command line of `rubato`.
#include <CLI/CLI.hpp>

#include "common/flags.hpp"
#include "common/program.hpp"
#include "info_command.hpp"
#include "rubato/error.hpp"
#include "solve_command.hpp"

namespace rubato::app {
namespace {

void add_method_flag(CLI::App& command, std::optional<Method>& method) {
  std::map<std::string, std::optional<Method>> methods{{"auto", std::nullopt}};
  for (const Method each : {Method::cholesky, Method::lu, Method::qr}) {
    methods[to_string(each)] = each;
  }
  command
      .add_option_function<std::string>(
          "--method", [&method, methods](const std::string& name) { method = methods.at(name); },
          "auto: Cholesky if A is Hermitian, LU if that fails or it is not, QR if it is not square")
      ->check(CLI::IsMember(methods).description(""))
      ->type_name("auto|cholesky|lu|qr");
}

// An unset variable in a job script must not pass for an argument that was left out.
std::string refuse_empty(const std::string& name) {
  return name.empty() ? "the name is empty" : "";
}

CLI::App& add_solve_command(CLI::App& cli, SolveRequest& request) {
  CLI::App& command = *cli.add_subcommand("solve", "Solve A X = B, or least squares");
  const auto add_name = [&](const char* flag, std::string& name, const char* kind,
                            const char* help) {
    return command.add_option(flag, name, help)->check(refuse_empty)->type_name(kind);
  };
  add_name(
      "A", request.a, "MATRIX",
      "A .mtx, .mtx.gz or .npy file; gen:random:N or :MxN, gen:spd:N, gen:kernel:N, gen:minij:N")
      ->required();
  add_name("B", request.b, "MATRIX", "The right-hand sides; by default A times a vector of ones");
  add_name("-o,--output", request.output, "FILE", "Write X to a .npy or .mtx file");
  add_name("--json", request.json, "FILE", "Write the report; - puts it alone on standard output");
  add_method_flag(command, request.method);
  add_type_flag(command, request.type, "Float, double or their complex; by default from the data");
  command.add_flag_callback(
      "--no-check", [&request] { request.check = false; },
      "Skip the backward error and the condition estimate");
  add_setting_flags(command, request.options);
  return command;
}

}  // namespace
}  // namespace rubato::app

int main(int argc, char** argv) {
  using namespace rubato::app;

  CLI::App cli("Dense Cholesky, LU and QR on MPI ranks and GPUs", "rubato");
  cli.set_version_flag("--version", [] { return "rubato " + rubato::build_info().version; });
  cli.require_subcommand(0, 1);

  SolveRequest request;
  const CLI::App& solve = add_solve_command(cli, request);

  rubato::Options info_options;
  CLI::App& info = *cli.add_subcommand("info", "Show the build, ranks, cores, GPUs and transports");
  add_setting_flags(info, info_options);

  return run_program(argc, argv, cli, [&] {
    if (solve.parsed()) return run_solve(request);
    if (info.parsed()) return run_info(info_options);
    throw rubato::InvalidArgument("expected a command: solve or info (see --help)");
  });
}
