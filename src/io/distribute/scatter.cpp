#include "io/distribute/scatter.hpp"

#include <numeric>
#include <vector>

#include "api/arguments.hpp"
#include "dist/comm/agreement.hpp"
#include "io/distribute/accumulator.hpp"

namespace rubato::io {

namespace {

constexpr std::size_t batch_size = std::size_t{1} << 15;

/// Returns the rank at these grid coordinates along the matrix's row and column axes.
template <Scalar T>
int rank_at(const Matrix<T>& matrix, int row_coordinate, int col_coordinate) {
  const dist::Grid& grid = runtime_of(matrix.context()).grid();
  if (matrix.is_transposed()) std::swap(row_coordinate, col_coordinate);
  return grid.ranks[row_coordinate * grid.shape.cols + col_coordinate];
}

// Entries grouped by owner, with the byte counts and offsets that MPI_Scatterv takes.
template <Scalar T>
class Batch {
 public:
  explicit Batch(int ranks) : entries_(batch_size), bytes_(ranks), offsets_(ranks) {}

  // Fills the batch on rank 0. Returns true if the stream may have more entries.
  bool collect(const EntryStream<T>& next, const Matrix<T>& matrix) {
    AxisCursor rows(matrix.row_axis());
    AxisCursor cols(matrix.col_axis());
    parsed_.resize(batch_size);
    owners_.resize(batch_size);
    std::ranges::fill(bytes_, 0);
    std::size_t count = 0;
    for (; count < batch_size; ++count) {
      const std::optional<Entry<T>> entry = next();
      if (!entry) break;
      parsed_[count] = *entry;
      owners_[count] = rank_at(matrix, rows.owner(entry->row), cols.owner(entry->col));
      bytes_[owners_[count]] += entry_bytes;
    }
    // This is a counting sort. Filling each group from its end keeps the entries in order, and
    // leaves each offset at the start of its group.
    std::inclusive_scan(bytes_.begin(), bytes_.end(), offsets_.begin());
    for (std::size_t k = count; k-- > 0;) {
      int& offset = offsets_[owners_[k]];
      offset -= entry_bytes;
      entries_[offset / entry_bytes] = parsed_[k];
    }
    return count == batch_size;
  }

  // Collective. Returns this rank's entries.
  std::span<const Entry<T>> scatter(const dist::Communicator& comm) {
    int my_part = 0;
    dist::check_mpi(MPI_Scatter(bytes_.data(), 1, MPI_INT, &my_part, 1, MPI_INT, 0, comm.get()));
    void* const destination = comm.rank() == 0 ? MPI_IN_PLACE : entries_.data();
    dist::check_mpi(MPI_Scatterv(entries_.data(), bytes_.data(), offsets_.data(), MPI_BYTE,
                                 destination, my_part, MPI_BYTE, 0, comm.get()));
    return std::span(entries_).first(my_part / entry_bytes);
  }

 private:
  static constexpr int entry_bytes = sizeof(Entry<T>);

  std::vector<Entry<T>> parsed_;
  std::vector<int> owners_;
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
    const std::span<const Entry<T>> my_part = batch.scatter(comm);
    sums.add(my_part, !more);
  }
}

#define RUBATO_INSTANTIATE(T) \
  template void scatter_entries(const std::string&, const EntryStream<T>&, const Matrix<T>&);
RUBATO_FOR_EACH_SCALAR(RUBATO_INSTANTIATE)
#undef RUBATO_INSTANTIATE

}  // namespace rubato::io
