// Starts and ends MPI, and binds the communicator, the settings and the context.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <set>

#include "bindings/python/handle.hpp"
#include "internal/settings.hpp"

namespace rubato::python {

namespace {

void require_success(int status) {
  if (status != MPI_SUCCESS) throw CommunicationError("MPI failed");
}

bool is_mpi_running() {
  int started = 0;
  int finished = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  return started != 0 && finished == 0;
}

int size_of(MPI_Comm comm) {
  int size = 0;
  require_success(MPI_Comm_size(comm, &size));
  return size;
}

/// Ends the job if it has other ranks, which would otherwise wait for this one for ever.
void abort_job(int status) {
  if (is_mpi_running() && size_of(MPI_COMM_WORLD) > 1) MPI_Abort(MPI_COMM_WORLD, status);
}

void end_mpi(int status, void* owner) {
  // A forked child inherits this handler, but MPI belongs to its parent.
  if (*static_cast<const pid_t*>(owner) != getpid()) return;
  if (status != 0) abort_job(status);
  if (is_mpi_running()) MPI_Finalize();
}

std::set<std::string> variable_names() {
  std::set<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry)
    names.emplace(*entry, std::strcspn(*entry, "="));
  return names;
}

void initialize_mpi() {
  const std::set<std::string> before = variable_names();
  // Without a launcher, Open MPI 4 would otherwise start a daemon of its own.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  int provided = 0;
  require_success(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided));
  static pid_t owner = getpid();
  on_exit(end_mpi, &owner);
  if (size_of(MPI_COMM_WORLD) > 1) return;
  // The variables that MPI has set would break an mpirun that this process starts.
  for (const std::string& name : variable_names()) {
    if (!before.contains(name)) unsetenv(name.c_str());
  }
}

void start_mpi() {
  int started = 0;
  MPI_Initialized(&started);
  if (started == 0) initialize_mpi();
  if (!is_mpi_running()) throw InvalidArgument("Rubato cannot be used after MPI_Finalize");
}

/// Carries the package's own small messages. Freeing a communicator is collective, so the duplicate
/// is left to MPI_Finalize.
class Communicator {
 public:
  explicit Communicator(MPI_Comm comm) {
    start_mpi();
    if (comm == MPI_COMM_NULL) throw InvalidArgument("the communicator is MPI_COMM_NULL");
    int is_inter = 0;
    require_success(MPI_Comm_test_inter(comm, &is_inter));
    if (is_inter != 0) throw InvalidArgument("an intercommunicator cannot hold a grid");
    size_ = size_of(comm);
    if (size_ > 1) require_success(MPI_Comm_dup(comm, &comm_));
  }

  MPI_Comm get() const { return comm_; }
  int size() const { return size_; }

  /// Returns every rank's text, on every rank.
  std::vector<std::string> allgather(const std::string& text) const {
    start_mpi();
    const int length = static_cast<int>(text.size());
    std::vector<int> lengths(size_);
    require_success(MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, comm_));
    std::vector<int> starts(size_);
    std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
    std::string joined(starts.back() + lengths.back(), ' ');
    require_success(MPI_Allgatherv(text.data(), length, MPI_CHAR, joined.data(), lengths.data(),
                                   starts.data(), MPI_CHAR, comm_));
    std::vector<std::string> texts(size_);
    for (int rank = 0; rank < size_; ++rank)
      texts[rank].assign(joined, starts[rank], lengths[rank]);
    return texts;
  }

 private:
  MPI_Comm comm_ = MPI_COMM_SELF;
  int size_ = 1;
};

Communicator communicator_from(MPI_Fint handle) {
  start_mpi();
  return Communicator(MPI_Comm_f2c(handle));
}

void parse_setting(Options& options, const std::string& name, const std::string& text) {
  std::string known;
  for (const Setting& setting : settings()) {
    std::string keyword(setting.name);
    std::ranges::replace(keyword, '-', '_');
    known += (known.empty() ? "" : ", ") + keyword;
    if (keyword != name) continue;
    try {
      return setting.parse(options, text);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(name + ": " + error.what());
    }
  }
  throw InvalidArgument("there is no setting " + name + "; there are " + known);
}

ContextHandle make_context(const Communicator& comm, const Options& options) {
  const Context context(comm.get(), options);
  // Freeing a context of several ranks is collective, so the garbage collector must never hold the
  // last reference to it.
  static auto& kept = *new std::vector<Context>;
  if (context.size() > 1) kept.push_back(context);
  return {Handle(context)};
}

void set_stream(const ContextHandle& context, std::optional<std::uintptr_t> stream) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python holds a cudaStream_t as an integer.
  context.get().set_stream(stream ? std::optional(reinterpret_cast<void*>(*stream)) : std::nullopt);
}

std::vector<Index> global_indices(const Axis& axis) {
  std::vector<Index> indices(axis.local_size());
  for (Index i = 0; i < std::ssize(indices); ++i) indices[i] = axis.global(i);
  return indices;
}

}  // namespace

void bind_context(nb::module_& module) {
  using Self = const ContextHandle&;
  constexpr nb::call_guard<Call> as_call;

  module.def("abort_job", abort_job);
  nb::class_<Communicator>(module, "Communicator")
      .def_static(
          "world", [] { return Communicator(MPI_COMM_WORLD); }, as_call)
      .def_static(
          "alone", [] { return Communicator(MPI_COMM_SELF); }, as_call)
      .def_static("from_fortran", communicator_from, as_call)
      .def_prop_ro("size", &Communicator::size)
      .def("allgather", &Communicator::allgather, as_call)
      .def(
          "describe_matrix",
          [](const Communicator& self, const std::string& name) {
            return describe_matrix(self.get(), name);
          },
          as_call);

  nb::class_<MatrixInfo>(module, "MatrixInfo")
      .def_ro("rows", &MatrixInfo::rows)
      .def_ro("cols", &MatrixInfo::cols)
      .def_ro("type", &MatrixInfo::type)
      .def_prop_ro("is_vector", [](const MatrixInfo& self) { return self.shape == Shape::vector; });

  nb::class_<Options>(module, "Options").def(nb::init<>()).def("parse", parse_setting);

  nb::class_<Layout>(module, "Layout").def(nb::init<Index, Index, Index, Index, int, int>());

  nb::class_<ContextHandle>(module, "Context")
      .def_static("create", make_context, as_call)
      .def_prop_ro("rank", [](Self self) { return self.get().rank(); })
      .def_prop_ro(
          "grid",
          [](Self self) { return std::pair(self.get().grid().rows, self.get().grid().cols); })
      .def_prop_ro("backend", [](Self self) { return to_string(self.get().backend()); })
      .def_prop_ro("warnings", [](Self self) { return self.get().warnings(); })
      .def("set_stream", set_stream, nb::arg("stream").none())
      .def("indices",
           [](Self self, const Layout& layout) {
             return std::pair(global_indices(self.get().row_axis(layout)),
                              global_indices(self.get().col_axis(layout)));
           })
      .def(
          "ranks", [](Self self) { return self.get().ranks(); }, as_call);

  nb::class_<RankInfo>(module, "RankInfo")
      .def_ro("device", &RankInfo::device)
      .def_ro("device_uuid", &RankInfo::device_uuid)
      .def_ro("threads", &RankInfo::threads);
}

}  // namespace rubato::python
