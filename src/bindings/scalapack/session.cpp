#include "bindings/scalapack/session.hpp"

#include <array>
#include <charconv>
#include <cstdio>
#include <cstdlib>

#include "rubato/error.hpp"

namespace rubato::scalapack {

namespace {

/// A thinner product takes a CPU less time than its matrix takes to reach a GPU.
constexpr Index thinnest_for_gpus = 64;

Options options_on(GridShape grid) {
  return {.grid = grid, .log = [](const std::string& warning) { say("warning: " + warning); }};
}

Options cpu_options_on(GridShape grid) {
  Options options = options_on(grid);
  options.backend = Backend::cpu;
  options.transport = TransportKind::mpi;
  options.panel = PanelPlacement::automatic;
  return options;
}

/// Negative if it is no number.
Index number_in(const char* variable, Index usual) {
  const char* const value = std::getenv(variable);
  const std::string_view text = value != nullptr ? value : "";
  Index number = usual;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return text.empty() || (error == std::errc() && end == text.end()) ? number : -1;
}

Index backend_asked() {
  try {
    return static_cast<Index>(with_environment({}).backend.value_or(Backend::automatic));
  } catch (const InvalidArgument&) {
    return -1;
  }
}

Index the_same_everywhere(MPI_Comm comm, Index value, const char* rule) {
  std::array<Index, 2> least{value, ~value};
  MPI_Allreduce(MPI_IN_PLACE, least.data(), least.size(), MPI_INT64_T, MPI_MIN, comm);
  if (least[0] >= 0 && least[0] == ~least[1]) return value;
  throw InvalidArgument(std::string(rule) + ", and the same on every rank");
}

int session_key() {
  static const int key = [] {
    const auto forget = [](MPI_Comm, int, void* session, void*) {
      delete static_cast<Session*>(session);
      return MPI_SUCCESS;
    };
    int made = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &made, nullptr);
    return made;
  }();
  return key;
}

}  // namespace

void say(const std::string& line) { std::fprintf(stderr, "rubato: %s\n", line.c_str()); }

Session::Session(MPI_Comm comm, GridShape grid) : comm_(comm), cpus_(comm, cpu_options_on(grid)) {
  backend_ = static_cast<Backend>(the_same_everywhere(
      comm, backend_asked(), "RUBATO_BACKEND, RUBATO_TRANSPORT and RUBATO_PANEL must be valid"));
  gpu_order_ = the_same_everywhere(comm, number_in("RUBATO_GPU_ORDER", gpu_order_),
                                   "RUBATO_GPU_ORDER must be a whole number");
}

Session& Session::of(MPI_Comm comm, GridShape grid) {
  Session* session = nullptr;
  int is_found = 0;
  MPI_Comm_get_attr(comm, session_key(), static_cast<void*>(&session), &is_found);
  if (is_found != 0) return *session;
  session = new Session(comm, grid);
  MPI_Comm_set_attr(comm, session_key(), session);
  return *session;
}

const Context& Session::context_for(const Demand& demand) {
  const bool is_large =
      demand.operations >= operation_count(Method::lu, gpu_order_, gpu_order_, false) &&
      demand.thinnest >= std::min(thinnest_for_gpus, gpu_order_);
  if (backend_ == Backend::cpu || (backend_ == Backend::automatic && !is_large)) return cpus_;
  if (gpus_) return *gpus_;
  const auto do_without = [&](const Error& error) -> const Context& {
    if (backend_ == Backend::cuda) throw;
    if (cpus_.rank() == 0) say(std::string("warning: running on CPUs: ") + error.what());
    return gpus_.emplace(cpus_);
  };
  try {
    return gpus_.emplace(comm_, options_on(cpus_.grid()));
  } catch (const DeviceError& error) {
    return do_without(error);
  } catch (const OutOfMemory& error) {
    return do_without(error);
  }
}

}  // namespace rubato::scalapack
