#include "bench/survey/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "bench/harness/interleave.hpp"
#include "bench/peers/peer.hpp"
#include "bench/routines/host_context.hpp"
#include "bench/routines/routine.hpp"
#include "bench/routines/rubato_implementation.hpp"
#include "bench/survey/commands.hpp"
#include "bench/survey/survey_report.hpp"
#include "common/program.hpp"
#include "common/scalar_type.hpp"

namespace rubato::bench {

namespace {

// These aim at a minute for 100 cases, with the peer on an H100 or on 16 cores.
constexpr Index gpu_bound = 16384;
constexpr Index cpu_bound = 6000;

void check_survey_flags(const Request& request, const SurveyRequest& survey) {
  require(request.routines.size() == 1, "survey must be named alone; --routines filters it");
  reject_routine_flags(request, "survey");
  require(!request.rows && request.inner_blocks.empty(), "survey takes no -m or --inner");
  require(
      request.sizes.empty() || (request.sizes.size() == 1 && request.sizes[0] >= smallest_bound),
      "survey takes one -n, of at least ", smallest_bound);
  require(
      request.options.precision != Precision::mixed && request.options.pivoting != Pivoting::none,
      "survey takes neither --precision mixed nor --pivoting none");
  for (const std::string& name : survey.routines)
    require(Routine<double>::named(name).in_survey, "the survey does not draw ", name);
  for (const std::string& name : survey.interfaces) {
    require(std::ranges::count(all_interfaces, name, name_of) > 0, "there is no interface '", name,
            "'; there are library, drop-in and command");
  }
}

// The drop-in and the commands take their settings from the environment.
void export_settings(const Options& options) {
  if (options.backend) ::setenv("RUBATO_BACKEND", to_string(*options.backend).c_str(), 1);
  if (!options.threads) return;
  for (const char* variable : {"RUBATO_THREADS", "OPENBLAS_NUM_THREADS"})
    ::setenv(variable, std::to_string(*options.threads).c_str(), 1);
}

// Returns the name of the best peer for an interface. Throws if either side cannot run here.
std::string find_peer(Interface interface, const Context& context, const std::string& python) {
  const bool has_gpu = context.backend() == Backend::cuda;
  if (interface == Interface::command) {
    require(context.size() == 1, "it is timed only from one rank");
    require(std::filesystem::exists(rubato_program()), "there is no ", rubato_program());
    std::string package = has_gpu ? "cupy" : "numpy";
    WorkFolder().run({python, "-c", "import " + package});
    return package;
  }
  std::string peer = has_gpu ? "cusolver" : "lapack";
  if (interface == Interface::drop_in || context.size() > 1) peer = "scalapack";
  Peer::load(peer);
  // ScaLAPACK's calls to its own routines were bound just now, so they cannot reach the drop-in.
  if (interface == Interface::drop_in) Peer::load("drop-in");
  return peer;
}

std::vector<Comparison> comparisons_at_hand(const Request& request, const SurveyRequest& survey,
                                            const Context& context) {
  std::vector<Comparison> comparisons;
  for (const Interface interface : all_interfaces) {
    const bool is_named = std::ranges::count(survey.interfaces, name_of(interface)) > 0;
    if (!survey.interfaces.empty() && !is_named) continue;
    if (routines_for(interface, survey).empty()) continue;
    try {
      const std::string peer = find_peer(interface, context, survey.python);
      const Index bound = peer == "cusolver" || peer == "cupy" ? gpu_bound : cpu_bound;
      comparisons.push_back({interface, peer, request.sizes.empty() ? bound : request.sizes[0]});
    } catch (const Error& error) {
      app::print_warning(concat("skipping the ", name_of(interface), ": ", error.what()));
    }
  }
  require(!comparisons.empty(), "no interface here can time these routines");
  return comparisons;
}

// Times one case, and leaves the samples in its outcome.
template <Scalar T>
class CaseTimer {
 public:
  CaseTimer(Request request, const Context& context, Outcome& outcome)
      : request_(std::move(request)),
        outcome_(outcome),
        drawn_(outcome.drawn),
        routine_(Routine<T>::named(drawn_.routine)),
        context_(context_with_grid(context)) {
    request_.nrhs = drawn_.nrhs;
  }

  void time_library() {
    const Peer& peer = Peer::load(drawn_.comparison.peer);
    Operands<T> operands =
        operands_in(context_.backend() == Backend::cuda ? Memory::device : Memory::host);
    std::optional<Operands<T>> peer_operands;
    if (peer.kind() == PeerKind::distributed) peer_operands = scalapack_operands();
    RubatoImplementation<T> ours;
    interleave(ours, operands, *peer.implementation<T>(context_),
               peer_operands ? *peer_operands : operands, request_.repeats);
    outcome_.ours.plan = ours.plan();
  }

  void time_drop_in() {
    Operands<T> operands = scalapack_operands();
    const Context& host = operands.work().context();
    const auto ours = Peer::load("drop-in").implementation<T>(host);
    const auto theirs = Peer::load("scalapack").implementation<T>(host);
    interleave(*ours, operands, *theirs, operands, request_.repeats);
  }

  // A process is slow to start, so one round is timed.
  void time_command(const std::string& python) {
    const WorkFolder folder;
    Operands<T> operands = operands_in(Memory::host);
    Command<T> ours(folder, python);
    Command<T> theirs(folder, python, drawn_.comparison.peer);
    interleave(ours, operands, theirs, operands, 1);
  }

 private:
  // Both libraries get the grid that suits the wider of A and B, unless the options name one.
  Context context_with_grid(const Context& context) const {
    Options options = request_.options;
    if (options.grid) return context;
    options.grid =
        suggest_grid(context.size(), drawn_.m, std::max(drawn_.n, drawn_.nrhs.value_or(0)));
    return options.grid == context.grid() ? context : Context(MPI_COMM_WORLD, options);
  }

  Operands<T> operands_in(Memory memory) const {
    return {context_, context_.layout(drawn_.m, drawn_.n), memory,
            routine_.matrix(drawn_.m, drawn_.n)};
  }

  Operands<T> scalapack_operands() {
    const Index block = std::min(drawn_.m, drawn_.n) < 4096 ? 64 : 128;
    outcome_.theirs.search = {{context_.grid(), block}};
    return {host_context(context_.grid(), request_.options),
            {drawn_.m, drawn_.n, block, block},
            Memory::host,
            routine_.matrix(drawn_.m, drawn_.n)};
  }

  void interleave(Implementation<T>& ours, Operands<T>& our_operands, Implementation<T>& theirs,
                  Operands<T>& their_operands, int repeats) {
    outcome_.ours.problem = routine_.problem(drawn_.m, drawn_.n, drawn_.nrhs);
    outcome_.theirs.problem = outcome_.ours.problem;
    outcome_.ours.library = "rubato";
    outcome_.theirs.library = drawn_.comparison.peer;
    run_interleaved(
        {{outcome_.ours, [&] { return routine_.run(ours, our_operands, request_); }},
         {outcome_.theirs, [&] { return routine_.run(theirs, their_operands, request_); }}},
        repeats);
    outcome_.ours.peer_samples = outcome_.theirs.samples;
  }

  Request request_;
  Outcome& outcome_;
  const Case& drawn_;
  const Routine<T>& routine_;
  Context context_;
};

// An error that all ranks share ends only its own case.
Outcome time_case(const Case& drawn, const Request& request, const SurveyRequest& survey,
                  const Context& context) {
  Outcome outcome{drawn};
  try {
    app::with_scalar_type(drawn.type, [&]<Scalar T>() {
      CaseTimer<T> timer(request, context, outcome);
      switch (drawn.comparison.interface) {
        case Interface::library:
          return timer.time_library();
        case Interface::drop_in:
          return timer.time_drop_in();
        case Interface::command:
          return timer.time_command(survey.python);
      }
    });
  } catch (const CommunicationError&) {
    throw;
  } catch (const Error& error) {
    outcome.error = error.what();
    outcome.is_skipped = dynamic_cast<const Unsupported*>(&error) != nullptr;
  }
  return outcome;
}

}  // namespace

void run_survey(const Request& request, const SurveyRequest& survey) {
  check_survey_flags(request, survey);
  export_settings(request.options);
  const Context context(MPI_COMM_WORLD, request.options);
  std::vector<Outcome> outcomes;
  for (const Case& drawn : draw_cases(survey, comparisons_at_hand(request, survey, context))) {
    if (app::is_root())
      std::cerr << fmt::format("{:>4}/{} {}\n", outcomes.size() + 1, survey.cases, text_of(drawn));
    outcomes.push_back(time_case(drawn, request, survey, context));
  }
  report_survey(request, survey, context, std::move(outcomes));
}

}  // namespace rubato::bench
