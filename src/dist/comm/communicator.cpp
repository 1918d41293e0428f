#include "dist/comm/communicator.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "support/backoff.hpp"

namespace rubato::dist {

bool mpi_is_running() {
  int started = 0;
  int finished = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  return started != 0 && finished == 0;
}

void require_mpi() {
  require(mpi_is_running(), "Rubato can only be used between MPI_Init and MPI_Finalize");
}

void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw CommunicationError(concat("MPI failed: ", text.data()));
}

bool test_all(std::span<MPI_Request> requests) {
  // One call often advances a message by only one protocol stage, and the next poll may be far off.
  constexpr int stages = 4;
  int done = 0;
  for (int stage = 0; stage < stages && done == 0; ++stage) {
    check_mpi(MPI_Testall(narrow(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE));
  }
  return done != 0;
}

Communicator::Communicator(MPI_Comm adopted) : comm_(adopted) {
  if (comm_ == MPI_COMM_NULL) return;
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
  MPI_Comm_rank(comm_, &rank_);
  MPI_Comm_size(comm_, &size_);
}

Communicator Communicator::duplicate(MPI_Comm comm) {
  require_mpi();
  require(comm != MPI_COMM_NULL, "the communicator is MPI_COMM_NULL");
  int is_inter = 0;
  check_mpi(MPI_Comm_test_inter(comm, &is_inter));
  require(is_inter == 0, "an intercommunicator cannot hold a grid");
  MPI_Comm copy = MPI_COMM_NULL;
  check_mpi(MPI_Comm_dup(comm, &copy));
  return Communicator(copy);
}

Communicator::Communicator(Communicator&& other) noexcept { *this = std::move(other); }

Communicator& Communicator::operator=(Communicator&& other) noexcept {
  std::swap(comm_, other.comm_);
  std::swap(rank_, other.rank_);
  std::swap(size_, other.size_);
  std::swap(has_device_error_, other.has_device_error_);
  return *this;
}

Communicator::~Communicator() {
  // Callers' objects may outlive MPI_Finalize, which has then freed the communicator.
  if (comm_ != MPI_COMM_NULL && mpi_is_running()) MPI_Comm_free(&comm_);
}

Communicator Communicator::split(int color, int key) const {
  MPI_Comm part = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split(comm_, color < 0 ? MPI_UNDEFINED : color, key, &part));
  return Communicator(part);
}

Communicator Communicator::split_by_node() const {
  MPI_Comm part = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &part));
  return Communicator(part);
}

Index Communicator::sleeping_min(Index value) const {
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MIN, comm_, &request));
  for (local::Backoff backoff; !test_all({&request, 1});) backoff.pause();
  return value;
}

Index Communicator::min(Index value) const {
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MIN, comm_));
  return value;
}

void Communicator::max(std::span<double> values) const {
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, values.data(), narrow(values.size()), MPI_DOUBLE, MPI_MAX,
                          comm_));
}

Index Communicator::sum(Index value) const {
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_SUM, comm_));
  return value;
}

void Communicator::sum(std::span<double> values) const {
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, values.data(), narrow(values.size()), MPI_DOUBLE, MPI_SUM,
                          comm_));
}

double Communicator::largest(double value) const {
  // MPI_MAX may drop a NaN, so a separate flag records it.
  std::array pair{value, std::isnan(value) ? 1.0 : 0.0};
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, pair.data(), 2, MPI_DOUBLE, MPI_MAX, comm_));
  return pair[1] > 0 ? std::numeric_limits<double>::quiet_NaN() : pair[0];
}

void Communicator::broadcast(std::string& text, int root) const {
  std::size_t length = text.size();
  broadcast(std::span(&length, 1), root);
  text.resize(length);
  broadcast(std::span(text), root);
}

MPI_Request Communicator::start_send(std::span<const std::byte> bytes, int to) const {
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(MPI_Isend(bytes.data(), narrow(bytes.size()), MPI_BYTE, to, 0, comm_, &request));
  return request;
}

void Communicator::receive(std::span<std::byte> bytes, int from) const {
  check_mpi(
      MPI_Recv(bytes.data(), narrow(bytes.size()), MPI_BYTE, from, 0, comm_, MPI_STATUS_IGNORE));
}

void Communicator::pass(std::string& text, int from, int to) const {
  if (from == to) return;
  if (rank_ == from)
    return check_mpi(MPI_Ssend(text.data(), narrow(text.size()), MPI_CHAR, to, 0, comm_));
  MPI_Status status;
  int length = 0;
  check_mpi(MPI_Probe(from, 0, comm_, &status));
  MPI_Get_count(&status, MPI_CHAR, &length);
  text.resize(length);
  check_mpi(MPI_Recv(text.data(), length, MPI_CHAR, from, 0, comm_, MPI_STATUS_IGNORE));
}

std::vector<std::string> Communicator::gather(const std::string& text) const {
  const std::vector<int> lengths = gather(narrow(text.size()));
  std::vector<int> starts(size_);
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string joined(starts.back() + lengths.back(), '\0');
  check_mpi(MPI_Allgatherv(text.data(), lengths[rank_], MPI_CHAR, joined.data(), lengths.data(),
                           starts.data(), MPI_CHAR, comm_));
  std::vector<std::string> texts(size_);
  for (int rank = 0; rank < size_; ++rank) texts[rank] = joined.substr(starts[rank], lengths[rank]);
  return texts;
}

}  // namespace rubato::dist
