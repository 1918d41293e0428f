// The scalar type of a call, and where the entries of its operands lie on the grid.
#pragma once

#include "bindings/scalapack/request.hpp"
#include "rubato/layout.hpp"

namespace rubato::scalapack {

/// Calls `body(T{})` for the request's scalar type.
template <class Body>
auto with_type(const Request& request, Body body) {
  if (request.type == 's') return body(float{});
  if (request.type == 'd') return body(double{});
  if (request.type == 'c') return body(std::complex<float>{});
  return body(std::complex<double>{});
}

/// The distribution of an operand. Its descriptor must be valid, and must be one that ScaLAPACK
/// takes.
struct Placement {
  Placement(const Operand& operand, Index m, Index n, const BlacsGrid& grid)
      : Placement(operand.descriptor, grid) {
    rows = all_rows.slice(operand.row - 1, m);
    cols = all_cols.slice(operand.col - 1, n);
  }

  Placement(const Descriptor& whole, const BlacsGrid& grid)
      : all_rows{whole.rows, whole.row_block, 0, whole.row_source, grid.rows, grid.row},
        all_cols{whole.cols, whole.col_block, 0, whole.col_source, grid.cols, grid.col} {}

  Axis all_rows, all_cols;  ///< The axes of the descriptor's whole matrix.
  Axis rows, cols;          ///< The axes of the sub-matrix.
};

/// This rank's entries of a sub-matrix.
template <Scalar T>
struct LocalPart {
  LocalPart(const Operand& operand, const Placement& placement)
      : rows(placement.rows),
        cols(placement.cols),
        height(rows.local_size()),
        width(height > 0 ? cols.local_size() : 0),
        ld(operand.descriptor.ld) {
    if (width == 0) return;
    corner = static_cast<T*>(operand.data) + placement.all_rows.local(operand.row - 1) +
             placement.all_cols.local(operand.col - 1) * ld;
  }

  T* column(Index j) const { return corner + j * ld; }

  /// These copy the entries to and from an array without padding.
  void pack(T* packed) const {
    if (ld == height) return void(std::copy_n(corner, height * width, packed));
    for (Index j = 0; j < width; ++j) std::copy_n(column(j), height, packed + j * height);
  }
  void unpack(const T* packed) const {
    for (Index j = 0; j < width; ++j) std::copy_n(packed + j * height, height, column(j));
  }

  /// Calls `visit(i, entry)` for this rank's entries of the diagonal, in ascending order.
  template <class Visit>
  void for_diagonal(Visit visit) const {
    const Index count = width > 0 ? cols.local(std::min(rows.size, cols.size)) : 0;
    for (Index j = 0; j < count; ++j) {
      const Index i = cols.global(j);
      if (rows.is_mine(i)) visit(i, column(j)[rows.local(i)]);
    }
  }

  Axis rows, cols;
  Index height, width, ld;
  T* corner = nullptr;
};

/// One dimension of a matrix as PBLAS takes it, with a first block of any size, or replicated.
struct PblasAxis {
  static PblasAxis rows_of(const Descriptor& whole, const BlacsGrid& grid) {
    return {whole.first_row_block, whole.row_block, whole.row_source, grid.rows, grid.row};
  }
  static PblasAxis cols_of(const Descriptor& whole, const BlacsGrid& grid) {
    return {whole.first_col_block, whole.col_block, whole.col_source, grid.cols, grid.col};
  }

  bool is_replicated() const { return source < 0; }
  /// Returns true if ScaLAPACK's descriptor can express the axis.
  bool is_plain() const { return ranks == 1 || (!is_replicated() && first_block == block); }

  bool holds(int rank, Index global) const {
    if (is_replicated()) return true;
    return rank == (global < first_block ? source : rest().owner(global - first_block));
  }

  /// Returns how many indices below `global` this rank holds.
  Index local(Index global) const {
    if (is_replicated()) return global;
    const Index in_first = std::min(global, first_block);
    return (me == source ? in_first : 0) + rest().local(global - in_first);
  }

  /// Returns the axis of the indices after the first block. It has no size.
  Axis rest() const { return {0, block, 0, (source + 1) % ranks, ranks, me}; }

  Index first_block, block;
  int source, ranks, me;
};

}  // namespace rubato::scalapack
