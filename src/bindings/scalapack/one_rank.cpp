#include "bindings/scalapack/one_rank.hpp"

#include <exception>

#include "bindings/scalapack/routines.hpp"
#include "bindings/scalapack/vectors.hpp"

namespace rubato::scalapack {

namespace {

/// An operand that is held whole on rank 0.
template <Scalar T>
class Gathered {
 public:
  Gathered(const Operand& operand, const OperandShape& shape, Access access, const BlacsGrid& grid)
      : operand_(operand),
        grid_(grid),
        comm_(MPI_Comm_f2c(grid.communicator)),
        m_(shape.rows.size),
        n_(shape.cols.size),
        access_(access),
        whole_(grid.is_root() ? m_ * n_ : 0) {
    if (m_ == 0 || n_ == 0 || !is_read(access)) return;
    prepare_messages(n_).pack(packed_local_.data());
    MPI_Gatherv(packed_local_.data(), bytes_of(packed_local_.size()), MPI_BYTE, packed_all_.data(),
                sizes_.data(), displacements_.data(), MPI_BYTE, 0, comm_);
    for_all_runs([](const T* packed, T* whole, Index count) { std::copy_n(packed, count, whole); });
  }

  Operand operand() { return {whole_.data(), 1, 1, {1, 0, m_, n_, 1, 1, 0, 0, std::max(m_, 1)}}; }

  /// Returns what the call has written. The caller's Z need only have `vector_count` columns.
  void scatter(Index vector_count) {
    const Index width = access_ == Access::write ? vector_count : n_;
    if (m_ == 0 || width == 0 || !is_written(access_)) return;
    const LocalPart<T> part = prepare_messages(width);
    for_all_runs([](T* packed, const T* whole, Index count) { std::copy_n(whole, count, packed); });
    MPI_Scatterv(packed_all_.data(), sizes_.data(), displacements_.data(), MPI_BYTE,
                 packed_local_.data(), bytes_of(packed_local_.size()), MPI_BYTE, 0, comm_);
    part.unpack(packed_local_.data());
  }

 private:
  static int bytes_of(Index entries) { return static_cast<int>(entries * sizeof(T)); }
  Axis rows_of(int rank) const { return rows_.seen_from(rank / cols_.ranks); }
  Axis cols_of(int rank) const { return cols_.seen_from(rank % cols_.ranks); }

  /// Sizes the messages for the first `width` columns, and returns this rank's part of those.
  LocalPart<T> prepare_messages(Index width) {
    const LocalPart<T> part(operand_, Placement(operand_, m_, width, grid_));
    rows_ = part.rows;
    cols_ = part.cols;
    packed_local_.resize(part.height * part.width);
    if (!grid_.is_root()) return part;
    packed_all_.resize(m_ * width);
    sizes_.clear();
    displacements_.clear();
    for (int rank = 0, start = 0; rank < rows_.ranks * cols_.ranks; ++rank) {
      displacements_.push_back(start);
      start +=
          sizes_.emplace_back(bytes_of(rows_of(rank).local_size() * cols_of(rank).local_size()));
    }
    return part;
  }

  template <class Copy>
  void for_all_runs(Copy copy) {
    T* packed = packed_all_.data();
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

  const Operand& operand_;
  const BlacsGrid& grid_;
  MPI_Comm comm_;
  int m_, n_;
  Access access_;
  Axis rows_, cols_;
  std::vector<T> packed_local_;
  std::vector<T> packed_all_, whole_;  ///< These and the next two are empty except on rank 0.
  std::vector<int> sizes_, displacements_;
};

template <class Value>
void broadcast(std::vector<Value>& values, MPI_Comm comm) {
  MPI_Bcast(values.data(), static_cast<int>(values.size() * sizeof(Value)), MPI_BYTE, 0, comm);
}

}  // namespace

Computed compute_on_one_rank(
    const Request& request, const BlacsGrid& grid,
    const std::function<Computed(const Request&, const BlacsGrid&)>& compute) {
  const Accesses& accesses = info_of(request.routine).accesses;
  MPI_Comm comm = MPI_Comm_f2c(grid.communicator);
  const Shapes shapes = shapes_of(request);
  const Index order = std::min(request.m, request.n);
  return with_type(request, [&]<class T>(T) {
    const Vectors<T> vectors(request, grid);
    Gathered<T> a(request.a, shapes.a, accesses.a, grid);
    Gathered<T> b(request.b, shapes.b, accesses.b, grid);
    Gathered<T> c(request.c, shapes.c, accesses.c, grid);
    const Index pivot_count = accesses.column_pivots != Access::none ? request.n : order;
    auto pivots = is_read(accesses.row_pivots) ? vectors.template read_pivots<int>()
                                               : std::vector<int>(pivot_count);
    auto tau = is_read(accesses.tau) ? vectors.read_tau() : std::vector<T>(order);

    Computed computed{other_failure};
    std::exception_ptr failure;
    if (grid.is_root()) {
      Request serial = request;
      serial.a = a.operand();
      serial.b = b.operand();
      serial.c = c.operand();
      serial.pivots = pivots.data();
      serial.tau = tau.data();
      try {
        computed = compute(serial, {1, 1, 0, 0, MPI_Comm_c2f(MPI_COMM_SELF)});
      } catch (const Unservable& error) {
        // The other ranks cannot throw the same.
        failure = std::make_exception_ptr(Error(error.what()));
      } catch (...) {
        failure = std::current_exception();
      }
    }
    std::vector<Index> numbers{computed.info, computed.value_count, computed.bad_minor};
    broadcast(numbers, comm);
    computed = {numbers[0], numbers[1], numbers[2]};
    if (failure) std::rethrow_exception(failure);
    if (computed.info == other_failure) return computed;

    const Index vector_count = request.job == 'V' ? computed.value_count : 0;
    for (Gathered<T>* operand : {&a, &b}) operand->scatter(vector_count);
    // The vectors in VT are its rows, so all of its columns are written.
    c.scatter(request.job_vt == 'V' && computed.info == 0 ? request.n : vector_count);
    if (is_written(accesses.row_pivots)) {
      broadcast(pivots, comm);
      vectors.write_pivots(pivots);
    }
    if (is_written(accesses.values))
      MPI_Bcast(request.values, static_cast<int>(computed.value_count * sizeof(Real<T>)), MPI_BYTE,
                0, comm);
    if (is_written(accesses.column_pivots)) {
      broadcast(pivots, comm);
      vectors.write_permutation(pivots, 1);
    }
    if (is_written(accesses.tau)) {
      broadcast(tau, comm);
      vectors.write_tau(tau);
    }
    return computed;
  });
}

}  // namespace rubato::scalapack
