#include "bindings/scalapack/one_rank.hpp"

#include <exception>

#include "bindings/scalapack/vectors.hpp"

namespace rubato::scalapack {

namespace {

/// An operand, whole on rank 0.
template <Scalar T>
class Gathered {
 public:
  Gathered(const Operand& operand, int m, int n, const BlacsGrid& grid)
      : comm_(MPI_Comm_f2c(grid.communicator)), m_(m), n_(n), ld_(operand.descriptor.ld) {
    if (m == 0 || n == 0) return;
    const Placing placing(operand, m, n, grid);
    rows_ = placing.rows;
    cols_ = placing.cols;
    own_.resize(rows_.local_size() * cols_.local_size());
    if (!own_.empty()) {
      corner_ = static_cast<T*>(operand.data) + placing.all_rows.local(operand.row - 1) +
                placing.all_cols.local(operand.col - 1) * ld_;
    }
    if (grid.row == 0 && grid.col == 0) make_room();

    for_own_columns(
        [](const T* array, T* packed, Index count) { std::copy_n(array, count, packed); });
    MPI_Gatherv(own_.data(), bytes_of(own_.size()), MPI_BYTE, all_.data(), sizes_.data(),
                starts_.data(), MPI_BYTE, 0, comm_);
    for_all_runs([](const T* packed, T* whole, Index count) { std::copy_n(packed, count, whole); });
  }

  Operand operand() { return {whole_.data(), 1, 1, {1, 0, m_, n_, 1, 1, 0, 0, std::max(m_, 1)}}; }

  void scatter() {
    if (m_ == 0 || n_ == 0) return;
    for_all_runs([](T* packed, const T* whole, Index count) { std::copy_n(whole, count, packed); });
    MPI_Scatterv(all_.data(), sizes_.data(), starts_.data(), MPI_BYTE, own_.data(),
                 bytes_of(own_.size()), MPI_BYTE, 0, comm_);
    for_own_columns(
        [](T* array, const T* packed, Index count) { std::copy_n(packed, count, array); });
  }

 private:
  static int bytes_of(Index entries) { return static_cast<int>(entries * sizeof(T)); }
  Axis rows_of(int rank) const { return rows_.seen_from(rank / cols_.ranks); }
  Axis cols_of(int rank) const { return cols_.seen_from(rank % cols_.ranks); }

  void make_room() {
    whole_.resize(m_ * n_);
    all_.resize(m_ * n_);
    for (int rank = 0, start = 0; rank < rows_.ranks * cols_.ranks; ++rank) {
      starts_.push_back(start);
      start +=
          sizes_.emplace_back(bytes_of(rows_of(rank).local_size() * cols_of(rank).local_size()));
    }
  }

  template <class Copy>
  void for_own_columns(Copy copy) {
    const Index height = rows_.local_size();
    for (Index j = 0; j * height < std::ssize(own_); ++j)
      copy(corner_ + j * ld_, own_.data() + j * height, height);
  }

  template <class Copy>
  void for_all_runs(Copy copy) {
    T* packed = all_.data();
    for (int rank = 0; rank < std::ssize(sizes_); ++rank) {
      const Axis rows = rows_of(rank);
      const Axis cols = cols_of(rank);
      const Index height = rows.local_size();
      const Index width = cols.local_size();
      for (Index j = 0; j < width; ++j) {
        T* const column = whole_.data() + cols.global(j) * m_;
        for (Index i = 0; i < height;) {
          const Index first = rows.global(i);
          const Index count = rows.block_end(first) - first;
          copy(packed, column + first, count);
          packed += count;
          i += count;
        }
      }
    }
  }

  MPI_Comm comm_;
  int m_, n_;
  Index ld_;
  Axis rows_, cols_;
  T* corner_ = nullptr;
  std::vector<T> own_;
  std::vector<T> all_, whole_;  ///< These and the next two are empty but on rank 0.
  std::vector<int> sizes_, starts_;
};

template <class Value>
void broadcast(std::vector<Value>& values, MPI_Comm comm) {
  MPI_Bcast(values.data(), static_cast<int>(values.size() * sizeof(Value)), MPI_BYTE, 0, comm);
}

}  // namespace

Index compute_on_one_rank(const Request& request, const BlacsGrid& grid,
                          const std::function<Index(const Request&, const BlacsGrid&)>& compute) {
  using enum Routine;
  const auto is = [&](auto... routines) { return ((request.routine == routines) || ...); };
  MPI_Comm comm = MPI_Comm_f2c(grid.communicator);
  const Extents extents = extents_of(request);
  const Index order = std::min(request.m, request.n);
  return with_type(request, [&]<class T>(T) {
    const Vectors<T> vectors(request, grid);
    Gathered<T> a(request.a, extents.a_rows, extents.a_cols, grid);
    Gathered<T> b(request.b, extents.b_rows, extents.b_cols, grid);
    auto pivots = is(getrs, getri) ? vectors.template read_pivots<int>()
                                   : std::vector<int>(is(geqpf) ? request.n : order);
    auto tau = is(ormqr, orgqr) ? vectors.read_tau() : std::vector<T>(order);

    Index info = other_failure;
    std::exception_ptr failure;
    if (grid.row == 0 && grid.col == 0) {
      Request alone = request;
      alone.a = a.operand();
      alone.b = b.operand();
      alone.pivots = pivots.data();
      alone.tau = tau.data();
      try {
        info = compute(alone, {1, 1, 0, 0, MPI_Comm_c2f(MPI_COMM_SELF)});
      } catch (...) {
        failure = std::current_exception();
      }
    }
    MPI_Bcast(&info, 1, MPI_INT64_T, 0, comm);
    if (failure) std::rethrow_exception(failure);
    if (info == other_failure) return info;

    if (!is(potrs, getrs, ormqr, syevd)) a.scatter();
    b.scatter();
    if (is(getrf, gesv)) {
      broadcast(pivots, comm);
      vectors.write_pivots(pivots);
    }
    if (is(syevd))
      MPI_Bcast(request.values, static_cast<int>(order * sizeof(Real<T>)), MPI_BYTE, 0, comm);
    if (is(geqpf)) {
      broadcast(pivots, comm);
      vectors.write_permutation(pivots, 1);
    }
    if (is(geqrf, geqpf)) {
      broadcast(tau, comm);
      vectors.write_tau(tau);
    }
    return info;
  });
}

}  // namespace rubato::scalapack
