// QR factorization of a local tile into R, V and the blocks of T, like LAPACK's geqrt.
#pragma once

#include "local/algorithms/panel_runner.hpp"
#include "local/algorithms/reflectors.hpp"

namespace rubato::local {

/// On a GPU, each inner block of columns is a narrow panel. It is factored on the GPU or on the
/// host, and its reflectors update the remaining columns by GEMM. On a CPU, the threads factor the
/// whole tile as one panel.
class TileQr {
 public:
  /// Allocates scratch from the workspace for tiles of these shapes. The tiles need no memory yet.
  TileQr(Workspace& workspace, bool panels_on_host, Index inner_block,
         const std::vector<Block>& tiles);

  /// Shapes `buffer` as a tile's T, which is `inner_block` x min(m, n). Each inner block has its
  /// triangular factor in its own columns.
  Block shape_t(const Block& buffer, const Block& tile) const;

  /// Overwrites A with R and V, and forms T. A must not be a transposed view.
  void factor(Lane& lane, const Block& a, const Block& t) const;

  /// Computes C = Q [W; 0] for a factored tile, whose R is lost. C has the tile's shape. Its first
  /// min(m, n) rows hold W, which is upper triangular with explicit zeros, and the rest is not
  /// read.
  void multiply_by_q(Lane& lane, const Block& a, const Block& t, const Block& c) const;

 private:
  void reflect(Lane& lane, const Block& v, const Block& t, const Block& c) const;

  Index inner_block_;
  bool is_one_panel_;
  PanelRunner runner_;
  BlockFactor block_factor_;
  Block tau_, r_, product_, weights_;
};

}  // namespace rubato::local
