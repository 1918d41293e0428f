// PBLAS takes replicated matrices, and first blocks of any size. Rubato works on a copy of such an
// operand, which has one of ScaLAPACK's plain descriptors.
#pragma once

#include <mpi.h>

#include <climits>
#include <optional>
#include <vector>

#include "bindings/scalapack/drivers.hpp"
#include "bindings/scalapack/routines.hpp"

namespace rubato::scalapack {

/// The local indices that this rank exchanges with each rank along one axis, in global order.
using IndexLists = std::vector<std::vector<Index>>;

/// One axis of a sub-matrix, in the caller's array and in the copy.
struct AxisExchange {
  AxisExchange(const PblasAxis& given, Index start, Index size)
      : plain{size, given.block, 0, 0, given.ranks, given.me},
        read(given.ranks),
        filled(given.ranks),
        returned(given.ranks),
        written(given.ranks) {
    for (Index i = 0; i < size; ++i) {
      // Every replica is written, but only a rank's own is read.
      const auto is_read_on = [&](int rank) { return !given.is_replicated() || rank == given.me; };
      const int owner = plain.owner(i);
      if (given.holds(given.me, start + i)) {
        written[owner].push_back(given.local(start + i));
        if (is_read_on(owner)) read[owner].push_back(given.local(start + i));
      }
      for (int rank = 0; rank < given.ranks && owner == given.me; ++rank) {
        if (!given.holds(rank, start + i)) continue;
        returned[rank].push_back(plain.local(i));
        if (is_read_on(rank)) filled[rank].push_back(plain.local(i));
      }
    }
  }

  Axis plain;
  IndexLists read, filled;       ///< These go from the caller's array to the copy.
  IndexLists returned, written;  ///< These go back.
};

/// The constructor and `write_back` are collective.
template <Scalar T>
class PlainOperand {
 public:
  PlainOperand(const Operand& given, const OperandShape& shape, const BlacsGrid& grid)
      : comm_(MPI_Comm_f2c(grid.communicator)), given_(given), plain_(given) {
    const int m = shape.rows.size;
    const int n = shape.cols.size;
    const Descriptor& whole = given.descriptor;
    const PblasAxis rows = PblasAxis::rows_of(whole, grid);
    const PblasAxis cols = PblasAxis::cols_of(whole, grid);
    plain_.descriptor.row_source = std::max(whole.row_source, 0);
    plain_.descriptor.col_source = std::max(whole.col_source, 0);
    if (m == 0 || n == 0 || (rows.is_plain() && cols.is_plain())) return;

    rows_.emplace(rows, given.row - 1, m);
    cols_.emplace(cols, given.col - 1, n);
    const int ld = std::max(static_cast<int>(rows_->plain.local_size()), 1);
    copy_.resize(ld * cols_->plain.local_size());
    plain_ = {
        copy_.data(), 1, 1, {1, whole.context, m, n, whole.row_block, whole.col_block, 0, 0, ld}};
    exchange({given_, rows_->read, cols_->read}, {plain_, rows_->filled, cols_->filled});
  }

  const Operand& operand() const { return plain_; }

  void write_back() const {
    if (!rows_ || !cols_) return;
    exchange({plain_, rows_->returned, cols_->returned}, {given_, rows_->written, cols_->written});
  }

 private:
  /// The entries of an array that are sent or received.
  struct Entries {
    const Operand& array;
    const IndexLists& rows;
    const IndexLists& cols;

    Index count() const {
      const auto total = [](const IndexLists& lists) {
        Index sum = 0;
        for (const auto& list : lists) sum += std::ssize(list);
        return sum;
      };
      return total(rows) * total(cols);
    }

    /// Visits the entries in the order of the ranks.
    template <class Visit>
    void for_each(Visit visit) const {
      for (const auto& some_rows : rows) {
        for (const auto& some_cols : cols) {
          for (const Index j : some_cols) {
            for (const Index i : some_rows)
              visit(static_cast<T*>(array.data)[i + j * array.descriptor.ld]);
          }
        }
      }
    }
  };

  /// The messages of one side of an MPI_Alltoallv.
  struct Messages {
    explicit Messages(const Entries& entries) {
      std::size_t total = 0;
      for (const auto& some_rows : entries.rows) {
        for (const auto& some_cols : entries.cols) {
          starts.push_back(static_cast<int>(total));
          total += counts.emplace_back(static_cast<int>(some_rows.size() * some_cols.size()));
        }
      }
      packed.resize(total);
    }

    std::vector<int> counts, starts;
    std::vector<T> packed;
  };

  void exchange(const Entries& from, const Entries& to) const {
    // MPI_Alltoallv counts in int. The caller's arrays are unchanged until it has run.
    Index most = std::max(from.count(), to.count());
    MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_INT64_T, MPI_MAX, comm_);
    if (most > INT_MAX) throw Unservable("a rank's part of an operand is too large to copy");
    Messages sent(from);
    Messages received(to);
    from.for_each([next = sent.packed.data()](T entry) mutable { *next++ = entry; });
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(sizeof(T), MPI_BYTE, &type);
    MPI_Type_commit(&type);
    MPI_Alltoallv(sent.packed.data(), sent.counts.data(), sent.starts.data(), type,
                  received.packed.data(), received.counts.data(), received.starts.data(), type,
                  comm_);
    MPI_Type_free(&type);
    to.for_each([next = received.packed.data()](T& entry) mutable { entry = *next++; });
  }

  MPI_Comm comm_;
  Operand given_, plain_;
  std::optional<AxisExchange> rows_, cols_;  ///< These are empty if there is no copy.
  std::vector<T> copy_;
};

}  // namespace rubato::scalapack
