// QR of a panel by CholeskyQR2 and Householder reconstruction: products and triangular solves, with
// two sums down the column.
#pragma once

#include "dist/team.hpp"
#include "local/panel_solver.hpp"

namespace rubato::dist {

/// One round, Q = A inv(chol(A^H A)), loses orthogonality as the square of A's condition, and a
/// second restores it if the first left Q well conditioned. Q - S = V U then gives the reflectors,
/// magnifying what error is left by inv(U). So the result is accepted only if the second Gram
/// matrix is near the identity and inv(U) is small, which also rules out overflow and NaN.
class CholeskyQr {
 public:
  CholeskyQr(Team& team, Workspace& workspace, const View& a);

  /// Collective over the team, whose hosts wait for the verdict. If that is false, A is unchanged.
  /// The other arguments are those of QrPanel::factor.
  bool try_to_factor(Lane& lane, Range panel, const Block& tau, const Block& spare);

 private:
  void sum_gram(Lane& lane, const Block& q, const Block& gram) const;
  void cholesky(Lane& lane, const Block& gram) const;

  /// Replaces the top of Q by LAPACK's storage, and `l1` by the map from the rest of Q to the rest
  /// of V. Returns whether both can be trusted.
  bool reconstruct(Lane& lane, const Block& top, const Block& l1, const Block& l2,
                   const Block& tau);

  Team* team_;
  View a_;
  Block info_;
  local::PanelSolver solver_;
  Block l1_, l2_, r_;
  Block squares_, diagonal_, host_squares_, host_diagonal_;
};

}  // namespace rubato::dist
