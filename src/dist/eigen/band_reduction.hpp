// The eigensolver's first stage reduces a Hermitian matrix to a band, B = Q^H A Q. Each panel's
// part below the band is factored, and its H is applied to both sides of the trailing matrix A22:
//
//   panel = H R,    H = I - V T V^H
//   X = A22 V T
//   W = X - V (T^H V^H X) / 2
//   A22 = H^H A22 H = A22 - [V W] [W V]^H
//
// As in LAPACK's xLATRD, the last line is put off for several panels, which makes one deep product.
// Until then the trailing matrix is A22 - L R^H, with L = [V1 W1 V2 W2 ...] and R = [W1 V1 ...].
#pragma once

#include "dist/eigen/eigen_sizes.hpp"
#include "dist/methods/qr_panel.hpp"
#include "local/algorithms/reflectors.hpp"

namespace rubato::dist {

class BandReduction {
 public:
  /// A must have the layout of `sizes`, and both triangles stored. Throws OutOfMemory on this rank
  /// alone.
  BandReduction(GridExecutor& executor, Workspace& workspace, const View& a,
                const EigenSizes& sizes, const Plan& plan, Arithmetic arithmetic);

  /// Only ranks of the grid call this. It leaves Q below the band as a QR factorization does. Each
  /// rank gets all of `tau`, and all of `diagonals`, whose column j has the band from (j, j) down.
  void run(const Block& tau, const Block& diagonals, const StageProgress& progress);

 private:
  /// A rank has the rows of L that match its rows of A, and those of R that match its columns. Both
  /// start at the step's first column, and are padded to align their columns.
  struct Step {
    Range columns;
    Block left, right;
  };

  Lane& lane() { return executor_.panel_lane(); }
  Block left_rows(const Step& step, const Block& left, Range rows) const;
  Block right_rows(const Step& step, const Block& right, Range cols) const;
  /// Cuts the columns from `first` on into strips. The updates maintain a strip's whole square on
  /// the diagonal and the rows below it, but not the rows above.
  std::vector<Range> strips_from(Index first) const;

  void reduce_panel(const Step& step, Range panel, const Block& tau);
  void broadcast_reflectors(const Step& step, Range panel, const Block& tau, const Block& v,
                            const Block& t);
  void transpose(const Step& step, const Block& left, const Block& right);
  Block multiply_by_v(const Step& step, Range panel, const Block& v, const Block& v_right);
  void extract_band(const Block& diagonals);

  GridExecutor& executor_;
  View a_;
  EigenSizes sizes_;
  Index band_;
  View below_;
  std::vector<Range> panels_;
  QrPanel panel_;
  local::BlockFactor block_factor_;
  Block left_, right_, products_, packed_, t_, small_;
  local::Multiplier multiplier_;
};

}  // namespace rubato::dist
