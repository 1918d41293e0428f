// The engine, a module that the front end loads for the first call that it keeps. It checks a
// call's arguments, and runs it on one rank, on the CPUs or on the GPUs.
#include <chrono>
#include <cmath>
#include <limits>
#include <thread>

#include "bindings/scalapack/arguments.hpp"
#include "bindings/scalapack/one_rank.hpp"
#include "bindings/scalapack/plain_operand.hpp"
#include "bindings/scalapack/session.hpp"

namespace rubato::scalapack {

namespace {

/// Converts a workspace size, rounding up because a float cannot hold every integer.
template <Scalar T>
T size_as(Index size) {
  const auto nearest = static_cast<Real<T>>(size);
  if (static_cast<Index>(nearest) >= size) return nearest;
  return std::nextafter(nearest, std::numeric_limits<Real<T>>::infinity());
}

/// Writes the minimum sizes to WORK(1), IWORK(1) and RWORK(1), as ScaLAPACK does.
void write_sizes(const Request& request, const WorkSizes& minimum) {
  const auto write = [&]<class Entry>(Entry, void* array, int length, Index size) {
    if (array == nullptr || (length == 0 && !request.is_query())) return;
    if constexpr (Scalar<Entry>) {
      *static_cast<Entry*>(array) = size_as<Entry>(size);
    } else {
      *static_cast<Entry*>(array) = static_cast<Entry>(size);
    }
  };
  with_type(request, [&]<class T>(T) {
    write(T{}, request.work, request.work_size, minimum.work);
    write(int{}, request.integer_work, request.integer_work_size, minimum.integer_work);
    write(Real<T>{}, request.real_work, request.real_work_size, minimum.real_work);
  });
}

/// Writes SCALE, and the outputs that describe a subset of the spectrum. Rubato's eigenvectors are
/// always orthogonal, so there are no clusters to report.
void write_small_outputs(const Request& request, const BlacsGrid& grid, const Computed& computed) {
  const Subset& subset = request.subset;
  const auto count = static_cast<int>(computed.value_count);
  const bool has_vectors = request.job == 'V';
  if (subset.value_count != nullptr) *subset.value_count = count;
  if (subset.vector_count != nullptr && has_vectors) *subset.vector_count = count;
  with_type(request, [&]<class T>(T) {
    if (request.scale != nullptr) *static_cast<Real<T>*>(request.scale) = 1;
    if (subset.failures == nullptr || !has_vectors) return;
    std::fill_n(subset.failures, count, 0);
    std::fill_n(subset.clusters, 2 * grid.rows * grid.cols, 0);
    std::fill_n(static_cast<Real<T>*>(subset.gaps), grid.rows * grid.cols, -1);
  });
  if (computed.bad_minor != 0) *subset.failures = static_cast<int>(computed.bad_minor);
}

/// Aborts the job, as PBLAS does when it runs out of memory. ScaLAPACK's own drivers and many
/// programs ignore an `info` that could only mean a bad argument, and would continue with wrong
/// numbers. A rank that has not printed the cause first gives another rank time to print it.
void abort_job(bool has_printed_cause) {
  if (!has_printed_cause) std::this_thread::sleep_for(std::chrono::seconds(2));
  MPI_Abort(MPI_COMM_WORLD, 4);
}

/// Calls `body` with a request whose descriptors are all plain.
template <class Body>
Computed with_plain_operands(const Request& request, const BlacsGrid& grid, Body body) {
  if (!request.is_pblas()) return body(request);
  return with_type(request, [&]<class T>(T) {
    const Shapes shapes = shapes_of(request);
    const PlainOperand<T> a(request.a, shapes.a, grid);
    const PlainOperand<T> b(request.b, shapes.b, grid);
    const PlainOperand<T> c(request.c, shapes.c, grid);
    Request plain = request;
    plain.a = a.operand();
    plain.b = b.operand();
    plain.c = c.operand();
    const Computed computed = body(plain);
    (shapes.c.is_used() ? c : b).write_back();
    return computed;
  });
}

/// Runs a call whose arguments are valid.
Outcome run_valid_call(Request request, const BlacsGrid& grid, const Route& route, MPI_Comm comm) {
  Session& session = Session::of(comm, {grid.rows, grid.cols});
  const bool is_tiny = session.is_tiny(info_of(request.routine).cost(request), route);
  const Context& context = is_tiny ? session.serial_context() : session.context_for(route);
  const bool has_gpus = context.backend() == Backend::cuda;
  if (route.needs_gpus && !has_gpus) return {Path::forwarded};

  if (Subset& subset = request.subset; subset.range == 'V') {
    // ScaLAPACK lets the ends of the interval differ between ranks by rounding errors.
    for (double* end : {&subset.low, &subset.high}) MPI_Bcast(end, 1, MPI_DOUBLE, 0, comm);
  }
  const auto compute_on = [&](const Request& plain, const BlacsGrid& ranks) {
    return compute(plain, ranks, context);
  };
  const Computed computed = with_plain_operands(request, grid, [&](const Request& plain) {
    const bool is_gathered = is_tiny && grid.rows * grid.cols > 1;
    return is_gathered ? compute_on_one_rank(plain, grid, compute_on) : compute_on(plain, grid);
  });
  if (computed.info == other_failure) return {Path::failed, other_failure};
  write_small_outputs(request, grid, computed);
  Outcome outcome{is_tiny    ? Path::one_rank
                  : has_gpus ? Path::cuda
                             : Path::cpu,
                  static_cast<int>(computed.info)};
  if (const auto& refinement = computed.refinement) {
    outcome.iterations = static_cast<int>(refinement->iterations);
    outcome.fell_back = refinement->fell_back;
  }
  return outcome;
}

Outcome run_call(const Request& request, const BlacsGrid& grid, const Route& route) {
  MPI_Comm comm = grid.is_member() ? MPI_Comm_f2c(grid.communicator) : MPI_COMM_NULL;
  const bool returns_at_once = info_of(request.routine).returns_if_empty && request.n == 0;
  const ArgumentCheck check(request, grid);
  ArgumentCheck::Minima minima = check.local_minima();
  if (grid.is_member() && !returns_at_once)
    MPI_Allreduce(MPI_IN_PLACE, minima.data(), minima.size(), MPI_INT, MPI_MIN, comm);
  const int info = check.info(minima);
  if (info != 0 && route.may_forward) return {Path::forwarded};
  if (info == 0 || check.minimum().work > 0) write_sizes(request, check.minimum());
  if (info != 0) return {Path::refused, info};
  if (request.is_query()) return {Path::query};
  if (returns_at_once) return {Path::one_rank};
  try {
    return run_valid_call(request, grid, route, comm);
  } catch (const Unservable&) {
    if (!route.has_library) throw;
    return {Path::forwarded};
  }
}

}  // namespace

extern "C" Outcome rubato_scalapack_serve(const char* name, const Request& request,
                                          const BlacsGrid& grid, const Route& route) noexcept {
  Outcome outcome{Path::failed, other_failure};
  try {
    outcome = run_call(request, grid, route);
  } catch (const std::exception& error) {
    const bool is_on_all_ranks = dynamic_cast<const Error*>(&error) != nullptr &&
                                 dynamic_cast<const CommunicationError*>(&error) == nullptr;
    if (grid.is_root() || !is_on_all_ranks)
      print_message(std::string(name) + " failed: " + error.what());
    if (!is_on_all_ranks) abort_job(true);
  }
  // PBLAS has no INFO in which to return a failure.
  if (outcome.path == Path::failed && (request.is_pblas() || !is_on("RUBATO_RETURN_FAILURES")))
    abort_job(grid.is_root());
  return outcome;
}

}  // namespace rubato::scalapack
