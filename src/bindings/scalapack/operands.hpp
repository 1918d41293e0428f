// A call's arrays as Rubato takes them, and its results as ScaLAPACK leaves them.
#pragma once

#include <vector>

#include "bindings/scalapack/placing.hpp"
#include "rubato/matrix.hpp"

namespace rubato::scalapack {

/// Calls `visit(i, j, entry)` for this rank's entries, with their global indices.
template <Scalar T, class Visit>
void for_each_entry(const Matrix<T>& a, Visit visit) {
  for (Index j = 0; j < a.local_cols(); ++j) {
    const Index col = a.col_axis().global(j);
    for (Index i = 0; i < a.local_rows(); ++i) visit(a.row_axis().global(i), col, a.local(i, j));
  }
}

/// All that reads is collective.
template <Scalar T>
class Operands {
 public:
  Operands(const Request& request, const BlacsGrid& grid, Context context)
      : request_(request),
        extents_(extents_of(request)),
        a_(request.a, extents_.a_rows, extents_.a_cols, grid),
        comm_(MPI_Comm_f2c(grid.communicator)),
        context_(std::move(context)) {}

  Matrix<T> a() const { return view(request_.a, extents_.a_rows, extents_.a_cols); }
  Matrix<T> b() const { return view(request_.b, extents_.b_rows, extents_.b_cols); }

  /// IPIV is by local row, and counts the rows of the descriptor's matrix.
  void write_pivots(const std::vector<Index>& pivots) const {
    for (Index i = 0; i < std::ssize(pivots); ++i) {
      if (a_.rows.is_mine(i)) pivot_of(i) = static_cast<int>(pivots[i]) + request_.a.row - 1;
    }
  }

  std::vector<Index> read_pivots() const {
    return from_diagonal<Index>(request_.n,
                                [&](Index i) { return Index{pivot_of(i)} - (request_.a.row - 1); });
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

  std::vector<T> read_diagonal(const Matrix<T>& a) const {
    return from_diagonal<T>(
        a.rows(), [&](Index i) { return a.local(a.row_axis().local(i), a.col_axis().local(i)); });
  }

 private:
  Matrix<T> view(const Operand& operand, Index m, Index n) const {
    // One that is empty may start anywhere.
    if (m == 0 || n == 0) return Matrix<T>::view(context_, {m, n}, nullptr, 1);
    const Descriptor& whole = operand.descriptor;
    const Layout layout{whole.rows,      whole.cols,       whole.row_block,
                        whole.col_block, whole.row_source, whole.col_source};
    return Matrix<T>::view(context_, layout, static_cast<T*>(operand.data), whole.ld)
        .submatrix(operand.row - 1, operand.col - 1, m, n);
  }

  int& pivot_of(Index i) const {
    return request_.pivots[a_.all_rows.local(request_.a.row - 1 + i)];
  }
  T& tau_of(Index j) const {
    return static_cast<T*>(request_.tau)[a_.all_cols.local(request_.a.col - 1 + j)];
  }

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
  Extents extents_;
  Placing a_;
  MPI_Comm comm_;
  Context context_;
};

}  // namespace rubato::scalapack
