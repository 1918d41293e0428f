#include "bindings/scalapack/session.hpp"

#include <array>
#include <climits>
#include <cstdio>

#include "internal/settings.hpp"
#include "support/text.hpp"

namespace rubato::scalapack {

namespace {

/// The one-rank path ends sooner on two or three ranks, where messages cost little.
Index default_one_rank_order(GridShape grid) {
  const int ranks = grid.rows * grid.cols;
  return ranks == 2 || ranks == 3 ? 128 : 256;
}

Options options_on(GridShape grid) {
  // A caller of p?getrf relies on pivoting, so RUBATO_PIVOTING=none does not apply here.
  const bool is_tournament = with_environment({}).pivoting == Pivoting::tournament;
  return {.pivoting = is_tournament ? Pivoting::tournament : Pivoting::partial,
          .grid = grid,
          .log = [](const std::string& warning) { print_message("warning: " + warning); }};
}

Options cpu_options_on(GridShape grid) {
  Options options = options_on(grid);
  options.backend = Backend::cpu;
  options.transport = TransportKind::mpi;
  options.panel = PanelPlacement::automatic;
  return options;
}

/// Returns an order that has been read from a variable, and throws if it is invalid.
Index valid_order(Index order, const char* variable, Index limit) {
  require(order >= 0, variable, ": \"", text_of(variable), "\" is not a whole number from 0 to ",
          limit);
  return order;
}

/// Collective. Throws the message of the lowest rank that has one. There is no Context yet, and
/// librubato does not export `agree_on`.
void throw_on_all_ranks(MPI_Comm comm, const std::string& message) {
  int sender = INT_MAX;
  if (!message.empty()) MPI_Comm_rank(comm, &sender);
  MPI_Allreduce(MPI_IN_PLACE, &sender, 1, MPI_INT, MPI_MIN, comm);
  if (sender == INT_MAX) return;
  std::array<char, 512> text{};
  message.copy(text.data(), text.size() - 1);
  MPI_Bcast(text.data(), text.size(), MPI_CHAR, sender, comm);
  throw InvalidArgument(text.data());
}

int session_key() {
  static const int key = [] {
    const auto delete_session = [](MPI_Comm, int, void* session, void*) {
      delete static_cast<Session*>(session);
      return MPI_SUCCESS;
    };
    int made = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_session, &made, nullptr);
    return made;
  }();
  return key;
}

}  // namespace

void print_message(const std::string& line) { std::fprintf(stderr, "rubato: %s\n", line.c_str()); }

Session::Session(MPI_Comm comm, GridShape grid) : comm_(comm), grid_(grid) {
  std::string error_message;
  try {
    constexpr const char* one_rank = "RUBATO_ONE_RANK_ORDER";
    constexpr Index limit = 4096;
    settings_ = {
        with_environment({}).backend.value_or(Backend::automatic),
        valid_order(order_from(one_rank, default_one_rank_order(grid), limit), one_rank, limit),
        valid_order(gpu_order(), "RUBATO_GPU_ORDER", INT_MAX), forwarding()};
    require(settings_.forwarding != Forwarding::invalid, "RUBATO_FORWARD: \"",
            text_of("RUBATO_FORWARD"), "\" is neither auto nor never");
  } catch (const InvalidArgument& error) {
    error_message = error.what();
  }
  throw_on_all_ranks(comm, error_message);
  Settings first = settings_;
  MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, comm);
  throw_on_all_ranks(
      comm, first == settings_
                ? ""
                : "the ranks disagree on RUBATO_BACKEND, RUBATO_FORWARD, RUBATO_ONE_RANK_ORDER or "
                  "RUBATO_GPU_ORDER");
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

bool Session::is_for_gpus(const Route& route) const {
  if (settings_.backend == Backend::automatic) return route.suits_gpus;
  return settings_.backend == Backend::cuda;
}

bool Session::is_tiny(const Cost& cost, const Route& route) const {
  return cost.max_dimension < settings_.one_rank_order && !is_for_gpus(route);
}

const Context& Session::serial_context() {
  if (serial_) return *serial_;
  Options options = cpu_options_on({1, 1});
  options.threads = 1;
  options.precision = Precision::full;
  return serial_.emplace(MPI_COMM_SELF, options);
}

const Context& Session::context_for(const Route& route) {
  return is_for_gpus(route) ? gpu_context() : cpu_context();
}

const Context& Session::cpu_context() {
  return cpus_ ? *cpus_ : cpus_.emplace(comm_, cpu_options_on(grid_));
}

const Context& Session::gpu_context() {
  if (gpus_) return *gpus_;
  try {
    return gpus_.emplace(comm_, options_on(grid_));
  } catch (const CommunicationError&) {
    throw;
  } catch (const Error& error) {
    if (settings_.backend == Backend::cuda) throw;
    if (cpu_context().rank() == 0)
      print_message(concat("warning: running on CPUs: ", error.what()));
    return gpus_.emplace(cpu_context());
  }
}

}  // namespace rubato::scalapack
