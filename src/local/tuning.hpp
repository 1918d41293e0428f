// The sizes that suit each back end.
#pragma once

#include <optional>

#include "rubato/layout.hpp"

namespace rubato::local {

/// The widest of `most`, half that, and so on down to `least`, of which a rank has `count` each
/// way. Wide blocks make the update efficient, but too few leave no update to hide a panel behind.
struct BlockRule {
  Index least, most, count;

  constexpr Index for_extent(Index extent) const {
    Index block = most;
    while (block / 2 >= least && extent < count * block) block /= 2;
    return block;
  }
};

struct EigenTuning {
  Index band;             ///< Wider makes the first stage quicker, and the chase slower.
  Index diamond_width;    ///< Its share of the band is the share of wasted products.
  Index diamond_columns;  ///< Of the eigenvectors, that a lane takes through a group's diamonds.
  Index strip;            ///< A rank's columns in each product of the first stage.
};

struct Tuning {
  BlockRule block;
  /// On one rank, where a factorization is free to choose.
  Index (*lone_block)(Method method, Index extent);
  Index decent_block;    ///< Below this, a caller's layout is worth re-blocking.
  Index chunk_columns;   ///< How many local columns an update exchanges at once.
  Index message_bytes;   ///< The size of a staging buffer between ranks.
  Index transfer_bytes;  ///< And between the host and the device.
  EigenTuning eigen;

  /// For an m x n matrix on a grid, and for a method if that is known.
  constexpr Index block_for(GridShape grid, Index m, Index n, std::optional<Method> method,
                            bool is_hybrid = false) const {
    // The host's time for a tall panel grows as the square of its width, and the GPU waits for it.
    if (is_hybrid && method != Method::cholesky) return block.least;
    const Index extent = std::min(m / grid.rows, n / grid.cols);
    return method && grid == GridShape{1, 1} ? lone_block(*method, extent)
                                             : block.for_extent(extent);
  }
};

constexpr Index lone_cpu_block(Method /*method*/, Index extent) {
  return BlockRule{48, 192, 4}.for_extent(extent);
}

constexpr Index lone_gpu_block(Method method, Index extent) {
  switch (method) {
    case Method::cholesky:
      // A small one waits on its chain of steps, so the fewer the better.
      return extent < 16384 ? 4096 : 2048;
    case Method::lu:
      return BlockRule{512, 2048, 16}.for_extent(extent);
    case Method::qr:
    case Method::qrcp:
      break;
  }
  return BlockRule{256, 1024, 64}.for_extent(extent);
}

inline constexpr Tuning cpu_tuning{.block = {48, 192, 12},
                                   .lone_block = lone_cpu_block,
                                   .decent_block = 96,
                                   .chunk_columns = 2048,
                                   .message_bytes = 2 << 20,
                                   .transfer_bytes = 2 << 20,
                                   .eigen = {64, 16, 256, 192}};

inline constexpr Tuning gpu_tuning{.block = {256, 1024, 12},
                                   .lone_block = lone_gpu_block,
                                   .decent_block = 256,
                                   .chunk_columns = 8192,
                                   .message_bytes = 16 << 20,
                                   .transfer_bytes = 32 << 20,
                                   .eigen = {64, 64, 12288, 4096}};

}  // namespace rubato::local
