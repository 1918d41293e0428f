// Solves the real symmetric tridiagonal eigenproblem by divide and conquer.
//
// T is cut at an off-diagonal entry b, and |b| is subtracted from the two diagonal entries next to
// the cut. Once the halves are solved, T1 = Q1 D1 Q1^T and T2 = Q2 D2 Q2^T, a merge computes
//
//   T = diag(Q1, Q2) (D + rho z z^T) diag(Q1, Q2)^T    z is from Q1's last row and Q2's first
//   1 + rho sum_i z_i^2 / (d_i - lambda_j) = 0         the secular equation, for each lambda_j
//   U_ij = z_i / (d_i - lambda_j)                      with each column then normalized
//   Q = diag(Q1, Q2) U
//
// A merge thus needs only the first and last entries of each eigenvector. So the eigenvalues are
// found without forming Q, and leave a record from which any of its columns can be built (see
// tridiagonal_vectors.hpp). The hosts deflate, and the ranks' back ends share the O(n^2) work.
#pragma once

#include "dist/comm/grid_executor.hpp"
#include "local/cpu/deflation.hpp"

namespace rubato::dist {

/// The eigenvalues, and the record of all the merges. Every rank of the grid has all of it.
class MergeTree {
 public:
  /// The merges that produce the subproblems of one depth.
  struct Level {
    local::cpu::Deflations deflations;
    Block table;  ///< A SecularTable in the back end's memory.
  };

  /// The precision of `type` is that of the vectors, and sets the tolerance for deflation. Throws
  /// OutOfMemory on this rank alone.
  MergeTree(GridExecutor& executor, Workspace& workspace, Type type, Index order);

  /// Only ranks of the grid call this. T has the diagonal and the subdiagonal as its columns.
  void solve(const Block& tridiagonal);

  Index order() const { return leaves_.cols; }
  /// Returns the rows of the k-th of the 2^depth subproblems at a depth.
  Range part(Index depth, Index k) const {
    return local::part_of({0, order()}, k, Index{1} << depth);
  }
  /// Level 0 is the final merge, and the leaves lie below the last.
  const std::vector<Level>& levels() const { return levels_; }
  /// Each leaf's vectors start at the top of its columns.
  const Block& leaves() const { return leaves_; }
  /// Returns the eigenvalues in ascending order, and each one's root in the final merge.
  const std::vector<double>& values() const { return values_; }
  const std::vector<Index>& roots() const { return roots_; }

 private:
  Scheduler& scheduler() { return executor_->scheduler(); }
  Range own_share(Index count) const;
  /// Runs the host's arithmetic, unless this rank has failed or has no data.
  void on_host(const std::function<void()>& work);
  std::span<local::cpu::Eigenpair> pairs();

  void read_scaled(const Block& tridiagonal);
  void solve_leaves();
  void merge(Index depth);

  GridExecutor* executor_;
  local::cpu::ThreadPool* pool_;
  bool has_data_;
  double tolerance_;
  double scale_ = 1;
  std::vector<double> diagonal_, off_diagonal_, values_;
  std::vector<Index> roots_;
  std::vector<Level> levels_;
  Block host_tridiagonal_, host_leaves_, leaves_, host_pairs_, pairs_, host_table_;
};

}  // namespace rubato::dist
