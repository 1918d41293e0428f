#include "common/program.hpp"

#include <mpi.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <span>

#include "rubato/error.hpp"

namespace rubato::app {

namespace {

int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

void print_error(const std::string& message) { std::cerr << "error: " + message + '\n'; }

ExitCode exit_code(const Error& error) {
  if (dynamic_cast<const InvalidArgument*>(&error) != nullptr) return exit_usage;
  if (dynamic_cast<const NumericalError*>(&error) != nullptr) return exit_numerical;
  return exit_resources;
}

bool same_as_on_root(std::span<char*> arguments) {
  std::string joined;
  for (const char* argument : arguments) joined.append(argument).push_back('\0');
  const std::uint64_t mine = std::hash<std::string>{}(joined);
  std::uint64_t roots = mine;
  MPI_Bcast(&roots, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
  return mine == roots;
}

// The exit code, if the program ends here. The environment is read here too, and may be wrong on
// one rank alone, so the ranks agree before any of them leaves.
std::optional<ExitCode> parse(int argc, char** argv, CLI::App& cli) {
  std::optional<std::string> complaint;
  std::optional<ExitCode> early_exit;
  try {
    if (!same_as_on_root(std::span(argv, argc).subspan(1))) {
      throw InvalidArgument("the command line is not the same on every rank");
    }
    cli.parse(argc, argv);
  } catch (const CLI::Success& request) {
    if (is_root()) cli.exit(request);
    early_exit = exit_success;
  } catch (const CLI::ParseError& error) {
    complaint = std::string(error.what()) + " (see --help)";
  } catch (const InvalidArgument& error) {
    complaint = error.what();
  }

  int speaker = complaint ? world_rank() : world_size();
  MPI_Allreduce(MPI_IN_PLACE, &speaker, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (complaint && speaker == world_rank()) print_error(*complaint);
  return speaker < world_size() ? exit_usage : early_exit;
}

// The other ranks may be waiting in a collective that this one will never join.
ExitCode abort_job(const std::exception& error) {
  print_error("rank " + std::to_string(world_rank()) + ": " + error.what());
  MPI_Abort(MPI_COMM_WORLD, exit_resources);
  return exit_resources;
}

ExitCode run(int argc, char** argv, CLI::App& cli, const std::function<void()>& body) {
  try {
    if (const auto early_exit = parse(argc, argv, cli)) return *early_exit;
    body();
    return exit_success;
  } catch (const CommunicationError& error) {
    return abort_job(error);
  } catch (const Stopped& stop) {
    if (is_root())
      std::cerr << stop.what() + std::string("; the same command goes on from there\n");
    return exit_stopped;
  } catch (const Error& error) {
    if (is_root()) print_error(error.what());
    return exit_code(error);
  } catch (const std::exception& error) {
    return abort_job(error);
  }
}

}  // namespace

int run_program(int argc, char** argv, CLI::App& cli, const std::function<void()>& body) {
  // Shared file pointers go unused, and for them Open MPI would put lock files beside the input and
  // take a named semaphore, which a killed run can leave taken.
  ::setenv("OMPI_MCA_sharedfp", "^lockedfile,sm", 0);
  // A limit on the size of files is then a failed write like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const ExitCode code = run(argc, argv, cli, body);
  // A launcher kills the job at the first failing exit, so nobody leaves before the root has
  // spoken.
  std::cout.flush();
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return code;
}

int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

bool is_root() { return world_rank() == 0; }

void print_warning(const std::string& message) {
  if (is_root()) std::cerr << "warning: " + message + '\n';
}

}  // namespace rubato::app
