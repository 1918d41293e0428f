// Converts IPIV and TAU between ScaLAPACK's local parts and Rubato's replicated vectors.
#pragma once

#include <mpi.h>

#include <vector>

#include "bindings/scalapack/routines.hpp"

namespace rubato::scalapack {

/// The `read_` functions are collective, and the others are local.
template <Scalar T>
class Vectors {
 public:
  Vectors(const Request& request, const BlacsGrid& grid)
      : request_(request),
        a_(place(request.a, shapes_of(request).a, grid)),
        comm_(MPI_Comm_f2c(grid.communicator)) {}

  /// IPIV is indexed by local row, and its values are rows of the descriptor's whole matrix.
  template <class Integer>
  void write_pivots(const std::vector<Integer>& pivots) const {
    for (Index i = 0; i < std::ssize(pivots); ++i) {
      if (a_.rows.is_mine(i)) pivot_of(i) = static_cast<int>(pivots[i]) + request_.a.row - 1;
    }
  }

  template <class Integer = Index>
  std::vector<Integer> read_pivots() const {
    return from_diagonal<Integer>(request_.n,
                                  [&](Index i) { return pivot_of(i) - (request_.a.row - 1); });
  }

  /// The IPIV of p?geqpf is indexed by local column, and its values are columns of the whole
  /// matrix. The values in `columns` count from `first`.
  template <class Integer>
  void write_permutation(const std::vector<Integer>& columns, int first) const {
    for (Index j = 0; j < std::ssize(columns) && request_.m > 0; ++j) {
      if (a_.cols.is_mine(j))
        request_.pivots[local_col(j)] = static_cast<int>(columns[j]) - first + request_.a.col;
    }
  }

  /// TAU is indexed by local column.
  void write_tau(const std::vector<T>& tau) const {
    for (Index j = 0; j < std::ssize(tau); ++j) {
      if (a_.cols.is_mine(j)) tau_of(j) = tau[j];
    }
  }

  std::vector<T> read_tau() const {
    return from_diagonal<T>(request_.k, [&](Index j) { return tau_of(j); });
  }

  void fill_diagonal(T value) const {
    LocalPart<T>(request_.a, a_).for_diagonal([&](Index, T& entry) { entry = value; });
  }

 private:
  Index local_row(Index i) const { return a_.all_rows.local(request_.a.row - 1 + i); }
  Index local_col(Index j) const { return a_.all_cols.local(request_.a.col - 1 + j); }
  int& pivot_of(Index i) const { return request_.pivots[local_row(i)]; }
  T& tau_of(Index j) const { return static_cast<T*>(request_.tau)[local_col(j)]; }

  /// Replicates a vector. Value i comes from the rank that owns A(i, i). The others contribute zero
  /// bits, so a bitwise OR combines values of any type.
  template <class Value, class Read>
  std::vector<Value> from_diagonal(Index count, Read read) const {
    std::vector<Value> values(count);
    for (Index i = 0; i < count; ++i) {
      if (a_.rows.is_mine(i) && a_.cols.is_mine(i)) values[i] = read(i);
    }
    const auto words = static_cast<int>(count * sizeof(Value) / sizeof(std::uint32_t));
    MPI_Allreduce(MPI_IN_PLACE, values.data(), words, MPI_UINT32_T, MPI_BOR, comm_);
    return values;
  }

  const Request& request_;
  Placement a_;
  MPI_Comm comm_;
};

}  // namespace rubato::scalapack
