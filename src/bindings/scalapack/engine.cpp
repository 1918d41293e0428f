// The module behind the entry points: one call from its checks to its `info`.
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <sstream>
#include <thread>

#include "bindings/scalapack/arguments.hpp"
#include "bindings/scalapack/one_rank.hpp"
#include "bindings/scalapack/placing.hpp"
#include "bindings/scalapack/routines.hpp"
#include "rubato/error.hpp"

namespace rubato::scalapack {

namespace {

/// Rounded up, since a float cannot hold every size.
template <Scalar T>
T size_as(Index size) {
  const auto nearest = static_cast<Real<T>>(size);
  if (static_cast<Index>(nearest) >= size) return nearest;
  return std::nextafter(nearest, std::numeric_limits<Real<T>>::infinity());
}

void write_sizes(const Request& request, const Verdict& verdict) {
  const auto write = [&]<class Entry>(Entry, void* array, int length, Index size) {
    if (array == nullptr || (length == 0 && !request.is_query())) return;
    if constexpr (Scalar<Entry>) {
      *static_cast<Entry*>(array) = size_as<Entry>(size);
    } else {
      *static_cast<Entry*>(array) = static_cast<Entry>(size);
    }
  };
  with_type(request, [&]<class T>(T) {
    write(T{}, request.work, request.work_size, verdict.work);
    write(int{}, request.integer_work, request.integer_work_size, verdict.integer_work);
    write(Real<T>{}, request.real_work, request.real_work_size, verdict.real_work);
  });
}

bool is_on(const char* variable) {
  const char* const value = std::getenv(variable);
  return value != nullptr && *value != '\0' && std::string_view(value) != "0";
}

/// As PBLAS does when memory ends. ScaLAPACK's own drivers, and many programs, do not look at an
/// `info` that ScaLAPACK could only set for a bad argument, and would go on with wrong numbers.
void end_job(bool has_said_why) {
  if (!has_said_why) std::this_thread::sleep_for(std::chrono::seconds(2));
  MPI_Abort(MPI_COMM_WORLD, 4);
}

struct Outcome {
  Index info = 0;
  std::string how;
  std::optional<Refinement> refinement{};
};

Outcome attempt(const Request& request, const BlacsGrid& grid) {
  MPI_Comm comm = grid.rows > 0 ? MPI_Comm_f2c(grid.communicator) : MPI_COMM_NULL;
  const Verdict verdict = check_arguments(request, grid, comm);
  if (verdict.info == 0 || verdict.work > 0) write_sizes(request, verdict);
  if (verdict.info != 0) return {verdict.info, "refused"};
  if (request.is_query()) return {0, "query"};
  if (request.routine == Routine::syevd && request.n == 0) return {0, "one-rank"};
  Session& session = Session::of(comm, {grid.rows, grid.cols});
  const Demand demand = demand_of(request);
  if (!session.is_tiny(demand)) {
    const Context& context = session.context_for(demand);
    const Computed computed = compute(request, grid, context);
    return {computed.info, to_string(context.backend()), computed.refinement};
  }
  const auto alone = [&](const Request& whole, const BlacsGrid& own) {
    return compute(whole, own, session.lone_context()).info;
  };
  const bool is_alone = grid.rows * grid.cols == 1;
  return {is_alone ? alone(request, grid) : compute_on_one_rank(request, grid, alone), "one-rank"};
}

}  // namespace

extern "C" int rubato_scalapack_serve(const char* name, const Request& request,
                                      const BlacsGrid& grid) noexcept {
  const auto began = std::chrono::steady_clock::now();
  const bool speaks = grid.row == 0 && grid.col == 0;
  Outcome outcome{other_failure, "failed"};
  try {
    outcome = attempt(request, grid);
  } catch (const std::exception& error) {
    const bool is_shared = dynamic_cast<const Error*>(&error) != nullptr &&
                           dynamic_cast<const CommunicationError*>(&error) == nullptr;
    if (speaks || !is_shared) say(std::string(name) + " failed: " + error.what());
    if (!is_shared) end_job(true);
  }
  if (outcome.info == other_failure && !is_on("RUBATO_RETURN_FAILURES")) end_job(speaks);
  if (!speaks || !is_on("RUBATO_VERBOSE")) return static_cast<int>(outcome.info);
  std::ostringstream line;
  line << name << " m=" << request.m << " n=" << request.n;
  if (request.k != 0) line << " k=" << request.k;
  if (request.nrhs != 0) line << " nrhs=" << request.nrhs;
  line << " grid=" << grid.rows << 'x' << grid.cols << ' ' << outcome.how
       << " info=" << outcome.info << " seconds="
       << std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  if (const auto& refinement = outcome.refinement)
    line << " iterations=" << refinement->iterations << " fell_back=" << refinement->fell_back;
  say(line.str());
  return static_cast<int>(outcome.info);
}

}  // namespace rubato::scalapack
