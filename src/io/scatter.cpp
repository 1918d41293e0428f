#include "io/scatter.hpp"

#include <numeric>
#include <vector>

#include "api/arguments.hpp"
#include "dist/team/agreement.hpp"
#include "io/accumulator.hpp"

namespace rubato::io {

namespace {

constexpr std::size_t batch_size = std::size_t{1} << 15;

// Entries grouped by owner, with the byte counts and offsets that MPI_Scatterv takes.
template <Scalar T>
class Batch {
 public:
  explicit Batch(int ranks) : by_owner_(ranks), bytes_(ranks), offsets_(ranks) {
    entries_.reserve(batch_size);
  }

  // On rank 0. Returns whether the stream may have more.
  bool collect(const EntryStream<T>& next, const Matrix<T>& matrix) {
    for (std::size_t count = 0; count < batch_size; ++count) {
      const std::optional<Entry<T>> entry = next();
      if (!entry) break;
      by_owner_[owner(matrix, entry->row, entry->col)].push_back(*entry);
    }
    entries_.clear();
    for (std::size_t rank = 0; rank < by_owner_.size(); ++rank) {
      const std::vector<Entry<T>> group = std::exchange(by_owner_[rank], {});
      entries_.insert(entries_.end(), group.begin(), group.end());
      bytes_[rank] = narrow(std::span(group).size_bytes());
    }
    std::exclusive_scan(bytes_.begin(), bytes_.end(), offsets_.begin(), 0);
    return entries_.size() == batch_size;
  }

  // Collective. Returns this rank's entries.
  std::span<const Entry<T>> scatter(const dist::Communicator& comm) {
    int mine = 0;
    dist::check_mpi(MPI_Scatter(bytes_.data(), 1, MPI_INT, &mine, 1, MPI_INT, 0, comm.get()));
    const std::size_t count = mine / sizeof(Entry<T>);
    if (comm.rank() != 0) entries_.resize(count);
    void* const destination = comm.rank() == 0 ? MPI_IN_PLACE : entries_.data();
    dist::check_mpi(MPI_Scatterv(entries_.data(), bytes_.data(), offsets_.data(), MPI_BYTE,
                                 destination, mine, MPI_BYTE, 0, comm.get()));
    return std::span(entries_).first(count);
  }

 private:
  std::vector<std::vector<Entry<T>>> by_owner_;
  std::vector<Entry<T>> entries_;
  std::vector<int> bytes_;
  std::vector<int> offsets_;
};

}  // namespace

template <Scalar T>
void scatter_entries(const std::string& name, const EntryStream<T>& next, const Matrix<T>& into) {
  const dist::Communicator& comm = runtime_of(into.context()).comm();
  into.fill([](Index, Index) { return T{}; });
  Batch<T> batch = dist::agree_on(comm, [&] { return Batch<T>(comm.size()); });
  Accumulator<T> sums(name, into);
  for (bool more = true; more;) {
    more = dist::agree_on(comm, [&] { return comm.rank() == 0 && batch.collect(next, into); });
    comm.broadcast(std::span(&more, 1), 0);
    const std::span<const Entry<T>> mine = batch.scatter(comm);
    sums.add(mine, !more);
  }
}

#define RUBATO_INSTANTIATE(T) \
  template void scatter_entries(const std::string&, const EntryStream<T>&, const Matrix<T>&);
RUBATO_FOR_EACH_SCALAR(RUBATO_INSTANTIATE)
#undef RUBATO_INSTANTIATE

}  // namespace rubato::io
