// IPIV and TAU, between ScaLAPACK's local parts and the whole vectors that Rubato has on each rank.
#pragma once

#include <mpi.h>

#include <vector>

#include "bindings/scalapack/placing.hpp"

namespace rubato::scalapack {

/// All that reads is collective.
template <Scalar T>
class Vectors {
 public:
  Vectors(const Request& request, const BlacsGrid& grid)
      : request_(request),
        a_(request.a, extents_of(request).a_rows, extents_of(request).a_cols, grid),
        comm_(MPI_Comm_f2c(grid.communicator)) {}

  /// IPIV is by local row, and counts the rows of the descriptor's matrix.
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

  /// That of p?geqpf is by local column, and names columns. These count from `first`.
  template <class Integer>
  void write_permutation(const std::vector<Integer>& columns, int first) const {
    for (Index j = 0; j < std::ssize(columns) && request_.m > 0; ++j) {
      if (a_.cols.is_mine(j))
        request_.pivots[local_col(j)] = static_cast<int>(columns[j]) - first + request_.a.col;
    }
  }

  /// TAU is by local column.
  void write_tau(const std::vector<T>& tau) const {
    for (Index j = 0; j < std::ssize(tau); ++j) {
      if (a_.cols.is_mine(j)) tau_of(j) = tau[j];
    }
  }

  std::vector<T> read_tau() const {
    return from_diagonal<T>(request_.k, [&](Index j) { return tau_of(j); });
  }

  std::vector<T> read_diagonal() const {
    return from_diagonal<T>(request_.n, [&](Index i) { return diagonal_entry(i); });
  }

  void fill_diagonal(T value) const {
    for (Index i = 0; i < request_.n; ++i) {
      if (a_.rows.is_mine(i) && a_.cols.is_mine(i)) diagonal_entry(i) = value;
    }
  }

 private:
  T& diagonal_entry(Index i) const {
    return static_cast<T*>(request_.a.data)[local_row(i) + local_col(i) * request_.a.descriptor.ld];
  }
  Index local_row(Index i) const { return a_.all_rows.local(request_.a.row - 1 + i); }
  Index local_col(Index j) const { return a_.all_cols.local(request_.a.col - 1 + j); }
  int& pivot_of(Index i) const { return request_.pivots[local_row(i)]; }
  T& tau_of(Index j) const { return static_cast<T*>(request_.tau)[local_col(j)]; }

  /// Each value comes from the rank that has that entry of A's diagonal.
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
  Placing a_;
  MPI_Comm comm_;
};

}  // namespace rubato::scalapack
