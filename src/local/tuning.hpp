// The block and buffer sizes that suit each back end.
#pragma once

#include <optional>

#include "local/memory/block.hpp"
#include "local/method.hpp"
#include "rubato/layout.hpp"
#include "rubato/options.hpp"

namespace rubato::local {

/// The factorization that a layout, or the sizes of a sweep, are chosen for.
struct Purpose {
  Method method;
  bool is_hybrid = false;  ///< The host factors the panels for a GPU.
  bool is_mixed = false;
  Arithmetic arithmetic = Arithmetic::native;
};

struct EigenTuning {
  /// A wider band speeds up the reduction to band form, but slows the bulge chasing. It is 0 on a
  /// GPU, whose kernels take only `Diamonds::gpu_band`.
  Index band;
  BlockRule depth;  ///< The reduction to band form updates the matrix after this many columns.
  BlockRule strip;  ///< Each of its products covers this many local columns.
  Index groups;     ///< One ApplyDiamonds takes this many groups.
  Index leaf;       ///< LAPACK solves tridiagonal matrices up to this order.
  /// Up to these orders, a single rank is faster, and so is the reduction in one stage.
  Index one_rank_order, one_stage_order;
};

/// The sizes of emulated products. A back end that cannot emulate leaves them 0.
struct EmulationTuning {
  Index tile = 0;  ///< The kernels need each dimension padded to a multiple of this.
  // An m x n x k product is cut into pieces of at most these sizes.
  Index piece_rows = 0, piece_columns = 0, piece_depth = 0;
  /// Splitting A and B and rebuilding C cost about (1/n + 1/m + 1/k) times a constant, relative to
  /// the product. Emulation pays in double precision if the inverse of that sum has this size. The
  /// other types gain more, and need a third of it.
  double least_size = 0;
  double least_volume = 0;  ///< A smaller m n k does not repay the launches.
  /// A smaller factorization is bound by its panels, which emulation only delays. This order is for
  /// double precision, and the other types need 60% of it.
  double least_order = 0;
  Index deepest_update = 0;

  constexpr bool is_possible() const { return tile > 0; }
  /// Takes the sizes of a rank's part of the matrix.
  constexpr bool suits_factorization(Type type, Index m, Index n) const {
    return static_cast<double>(m * n) * static_cast<double>(std::min(m, n)) >=
           cube(order_for(type));
  }
  /// A call that only multiplies must repay its allocations, which takes 30% of that order.
  constexpr bool suits_call(Type type, Index m, Index n, Index k) const {
    return static_cast<double>(m * n) * static_cast<double>(k) >= cube(0.3 * order_for(type));
  }
  constexpr bool pays(Type type, Index m, Index n, Index k) const {
    const double volume = static_cast<double>(m * n) * static_cast<double>(k);
    const auto faces = static_cast<double>(m * n + m * k + n * k);
    return is_possible() && volume > least_volume &&
           volume >= faces * least_size / (type == Type::d ? 1 : 3);
  }

  constexpr double order_for(Type type) const { return least_order * (type == Type::d ? 1 : 0.6); }
  static constexpr double cube(double x) { return x * x * x; }
};

struct Tuning {
  BlockRule block;
  BlockRule depth;  ///< The depth of an update follows from the size of the local trailing matrix.
  /// Returns the block size for a known method. `extent` is the local matrix's smaller dimension.
  Index (*method_block)(const Purpose& purpose, Index extent, bool is_one_rank);
  Index least_good_block;  ///< A caller's matrix with smaller blocks is worth redistributing.
  /// LU gathers a panel of up to this many rows on one rank, if its process column is in one node.
  Index gathered_rows;
  Index chunk_columns;   ///< An update takes at least this many local columns at once.
  Index message_bytes;   ///< A staging buffer between ranks has this size.
  Index transfer_bytes;  ///< This sizes host-to-device staging, and a chunk of few rows.
  EigenTuning eigen;
  /// LDL^T is quicker than LU from this local order on.
  Index least_ldl_order;
  Index ldl_candidates;  ///< One round of LDL^T's search for pivots takes this many columns.
  /// A triangle is cut into rectangles, and squares of this order on its diagonal. Smaller squares
  /// waste fewer products on zeros.
  Index diagonal_square;
  Index inverse_leaf;  ///< The recursion that inverts a triangle ends at this local order.
  /// Up to this size, one geqrf is quicker than Cholesky QR.
  Index small_panel_rows = 0, small_panel_columns = 0;
  EmulationTuning emulation{};
  /// A link of fewer bytes a second draws a warning. At 0, links are not timed.
  double slow_link = 0;
  double connect_seconds = 120;  ///< NCCL must connect within this time.

  /// The links between nodes have about a quarter of the rate.
  constexpr Index gathered_rows_for(bool within_node) const {
    return gathered_rows / (within_node ? 1 : 4);
  }

  /// Returns the block size for an m x n matrix on a grid, taking the method into account if known.
  constexpr Index block_for(GridShape grid, Index m, Index n,
                            std::optional<Purpose> purpose) const {
    const Index extent = std::min(m / grid.rows, n / grid.cols);
    if (!purpose) return block.for_extent(extent);
    // The host's time for a tall panel grows as the square of its width, and the GPU waits for it.
    if (purpose->is_hybrid && !traits_of(purpose->method).is_hermitian) return block.least;
    const Index best = method_block(*purpose, extent, grid == GridShape{1, 1});
    // Panels and triangular solves do not run on tensor cores, and their work grows with the block.
    return purpose->is_mixed ? std::min(best, block.most) : best;
  }
};

constexpr Index cpu_block(const Purpose& /*purpose*/, Index extent, bool is_one_rank) {
  return BlockRule{.least = 48, .most = 192, .count = is_one_rank ? 4 : 12}.for_extent(extent);
}

inline constexpr Index least_emulated_order = 17500;

constexpr Index gpu_block(const Purpose& purpose, Index extent, bool is_one_rank) {
  const MethodTraits& traits = traits_of(purpose.method);
  const bool emulates = traits.emulated_block != nullptr &&
                        purpose.arithmetic != Arithmetic::native && !purpose.is_hybrid &&
                        !purpose.is_mixed && extent >= least_emulated_order;
  if (is_one_rank) return (emulates ? traits.emulated_block : traits.one_gpu_block)(extent);
  // The panels of LU and QR are slow. They stay narrow unless the updates are long enough to hide
  // them.
  const bool is_wide = traits.is_hermitian || extent >= 49152;
  return BlockRule{.least = 256, .most = is_wide ? 1024 : 512, .count = 4}.for_extent(extent);
}

inline constexpr Tuning cpu_tuning{.block = {.least = 48, .most = 192, .count = 12},
                                   .depth = {.least = 12, .most = 192, .count = 8},
                                   .method_block = cpu_block,
                                   .least_good_block = 96,
                                   .gathered_rows = 0,
                                   .chunk_columns = 2048,
                                   .message_bytes = 2 << 20,
                                   .transfer_bytes = 2 << 20,
                                   .eigen = {.band = 32,
                                             .depth = {.least = 32, .most = 128, .count = 24},
                                             .strip = {.least = 64, .most = 256, .count = 8},
                                             .groups = 8,
                                             .leaf = 32,
                                             .one_rank_order = 192,
                                             .one_stage_order = 192},
                                   .least_ldl_order = 1500,
                                   .ldl_candidates = 24,
                                   .diagonal_square = 48,
                                   .inverse_leaf = 48};

inline constexpr Tuning gpu_tuning{.block = {.least = 256, .most = 1024, .count = 12},
                                   .depth = {.least = 256, .most = 2048, .count = 20},
                                   .method_block = gpu_block,
                                   .least_good_block = 256,
                                   .gathered_rows = 65536,
                                   .chunk_columns = 8192,
                                   .message_bytes = 16 << 20,
                                   .transfer_bytes = 32 << 20,
                                   .eigen = {.band = 0,
                                             .depth = {.least = 256, .most = 1024, .count = 24},
                                             .strip = {.least = 1024, .most = 4096, .count = 3},
                                             .groups = 16,
                                             .leaf = 64,
                                             .one_rank_order = 8192,
                                             .one_stage_order = 2600},
                                   .least_ldl_order = 20480,
                                   .ldl_candidates = 128,
                                   .diagonal_square = 512,
                                   .inverse_leaf = 1024,
                                   .small_panel_rows = 3072,
                                   .small_panel_columns = 64,
                                   .emulation = {.tile = 256,
                                                 .piece_rows = 4096,
                                                 .piece_columns = 16384,
                                                 .piece_depth = 8192,
                                                 .least_size = 850,
                                                 .least_volume = 8e9,
                                                 .least_order = least_emulated_order,
                                                 .deepest_update = 4096},
                                   // TCP stays below this, and PCIe and InfiniBand exceed it.
                                   .slow_link = 5e9};

}  // namespace rubato::local
