// Chooses and factors the pivots of one step of LDL^T, anywhere in the trailing matrix A. A is only
// read, and no row moves. With the L and W = L D found so far, each round takes some candidate
// columns C, and computes
//
//   X = A(:, C) - L W(C, :)*
//   X(C, :) = L11 D L11*        on the host, with rook pivoting inside this block
//   W2 = X inv(L11*),  L2 = W2 inv(D)
//
// where * is the transpose or the adjoint. It keeps the columns before the first in which L2
// exceeds a threshold. The others are delayed: they are candidates again in the next round. If few
// were kept, the rows that hold the delayed columns' largest entries join them.
//
// So every entry of L is bounded, as in rook pivoting on the whole matrix. A round keeps its first
// pivot unless X has an entry that is larger than all of X(C, :). That entry's row and column are
// then both in the next C, so the search ends.
#pragma once

#include "dist/methods/setup.hpp"
#include "dist/methods/symmetric_columns.hpp"

namespace rubato::dist {

/// The columns of the trailing matrix from `first` on are up to date only after these events.
struct PendingUpdate {
  Index first = 0;
  std::array<Event, 2> done{};

  void await(Lane& lane) const {
    for (const Event& event : done) lane.wait(event, "the trailing matrix is up to date");
  }
};

class LdlPanel {
 public:
  explicit LdlPanel(const MethodSetup& setup);

  /// Finds up to `wanted` pivots, or one more to complete a block, and appends their part of D. All
  /// ranks of the grid call it. It returns false if A is not finite or some rank has failed.
  bool factor(const View& a, const PendingUpdate& pending, Index wanted, local::BlockDiagonal& d);

  /// Returns the indices of the pivots in A, in order.
  const std::vector<Index>& pivots() const { return pivots_; }
  /// These return this rank's rows, in A's order. L has D's diagonal in place of its ones. They
  /// stay valid during the next call of `factor`.
  Block l() const { return columns_of(l_, {0, std::ssize(pivots_)}); }
  Block w() const { return columns_of(w_, {0, std::ssize(pivots_)}); }
  Index width() const { return width_; }
  SymmetricColumns& columns() { return columns_; }

 private:
  Lane& lane() { return executor_.panel_lane(); }
  std::vector<Index> candidates_at(std::span<const Index> places) const;
  Block columns_of(const Block& buffer, Range range) const;
  void gather_columns(const Block& from, std::span<const Index> places, const Block& to);
  /// Returns the largest magnitude in each column of `axis`, over all ranks, or nothing if a rank
  /// has failed. `block` has this rank's columns.
  std::optional<std::vector<double>> largest_in(const Block& block, const Axis& axis);

  /// Returns the part of the message that has L11, in the array of X(C, :), and then D's
  /// subdiagonal.
  Block block_factors() const { return message_.rows_from(2 * width_ + 2).retyped(a_.type()); }

  void add_fresh_candidates();
  Block candidate_columns();
  std::vector<Index> factor_block(std::span<const double> sizes);
  Block solve_for_l(const Block& x, std::span<const Index> order, const local::BlockDiagonal& d);
  bool add_partners(const Block& x, std::vector<Index> delayed, std::span<const double> sizes);

  GridExecutor& executor_;
  local::cpu::ThreadPool& pool_;
  Symmetry symmetry_;
  Index width_;  ///< The number of candidates.
  View a_;
  std::vector<Index> pivots_, candidates_;
  std::vector<char> is_used_;  ///< A column is a pivot or a candidate.
  SymmetricColumns columns_;
  RowSelection pivot_rows_, candidate_rows_;
  local::IndexList places_;
  local::ReadbackBuffer largest_;
  Block l_, w_, previous_l_, previous_w_, small_, squares_, host_squares_, message_;
};

}  // namespace rubato::dist
