#include "solve_command.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "common/json_output.hpp"
#include "common/program.hpp"
#include "internal/outputs.hpp"
#include "outputs.hpp"
#include "report.hpp"
#include "rubato/error.hpp"
#include "solver.hpp"
#include "stop_signals.hpp"
#include "stopwatch.hpp"

namespace rubato::app {

namespace {

namespace fs = std::filesystem;

void check_outputs(const Request& request) {
  const std::vector outputs{request.output, request.json, request.trace};
  require_apart({request.a + request.factors, request.b}, outputs);
  for (const std::string& output : outputs) {
    if (!request.checkpoint.empty() &&
        is_same_file(output, fs::path(request.checkpoint) / Checkpoint::file_name)) {
      throw InvalidArgument(output + ": is the checkpoint's own file, which is removed in the end");
    }
  }
  if (!request.output.empty()) {
    (request.goal == Goal::factors ? check_factors_path : check_matrix_path)(MPI_COMM_WORLD,
                                                                             request.output);
  }
  check_report_paths(request);
}

Options with_defaults(const Job& job) {
  const Request& request = job.request;
  Options options = request.options;
  options.log = [](const std::string& warning) { print_warning(with_flags(warning)); };
  if (request.has_factor_file()) options.precision = Precision::full;
  if (!options.power) options.power = PowerMode::observe;
  // A user who names a grid expects all its ranks to work, even those that share a GPU.
  if (options.grid && !options.working_ranks) options.working_ranks = WorkingRanks::all;
  // No rank is left idle if the solve outweighs the factorization. The grid then suits the wider of
  // A and B.
  const bool is_mostly_solve =
      !request.factors.empty() || 4 * job.b.cols > std::min(job.a.rows, job.a.cols);
  if (!options.grid && is_mostly_solve)
    options.grid = suggest_grid(world_size(), job.a.rows, std::max(job.a.cols, job.b.cols));
  return options;
}

}  // namespace

void run_solve(const Request& request) {
  const bool keeps_checkpoints = !request.checkpoint.empty() && !request.dry_run;
  if (keeps_checkpoints) catch_stop_signals();
  const Stopwatch total;
  check_outputs(request);
  const Job job = describe_job(request);
  require_no_operand_as_x(job);
  const std::optional<std::string> space_warning = check_output_space(job);
  const Context context(MPI_COMM_WORLD, with_defaults(job),
                        {job.type, job.a.rows, job.a.cols, job.methods, job.is_transposed()});
  const Forecast placement = plan_placement(context, job);

  std::optional<Checkpoint> checkpoint;
  std::optional<StopOnSignal> stop_on_signal;
  if (keeps_checkpoints) {
    stop_on_signal.emplace(
        checkpoint.emplace(context, request.checkpoint, request.checkpoint_seconds));
    checkpoint->contents();  // This refuses a bad checkpoint before A is read.
  }

  Report report;
  report.method = job.methods.front();
  report.type = job.type;
  report.m = job.a.rows;
  report.n = job.a.cols;
  report.nrhs = job.b.cols;
  report.plan = placement.plan;
  if (space_warning && request.dry_run) print_warning(report.warnings.emplace_back(*space_warning));
  std::optional<Trace> trace;
  FactorOptions options{.checkpoint = checkpoint ? &*checkpoint : nullptr};
  if (!request.trace.empty()) options.observers.push_back(&trace.emplace(context));
  if (!request.dry_run) run_job(context, job, placement, options, report);
  report.needs = placement.plan.needs;
  report.add_context(context);
  report.total_seconds = total.seconds();

  write_json(request.json, to_json(report));
  if (trace) trace->write(request.trace);
  // After a failure, the library has kept the checkpoint only if its factors are sound.
  if (checkpoint && !report.failure) checkpoint->discard();
  if (report.failure) throw NumericalError(*report.failure);
  if (is_root() && request.json != "-") fmt::print("{}", summary(report, job));
}

}  // namespace rubato::app
