// The product of two operands' residues on Hopper's tensor cores, reduced modulo p in its epilogue.
//
// A cluster of two thread blocks computes tiles of 256 x 256 in one plane. Each block takes 128
// rows. It loads those rows of A, and one half of B for both blocks. One thread issues the loads
// into a ring of stages, and two warpgroups multiply 64 rows each.
//
// The kernel is not persistent. A cluster ends after about 100 us, so that the panel's kernels and
// NCCL's soon get a multiprocessor.
#include <algorithm>

#include "local/cuda/hopper/instructions.cuh"
#include "local/cuda/residue_layout.hpp"
#include "local/cuda/strided.cuh"

namespace rubato::local::cuda {
namespace {

constexpr int stages = 4;
constexpr int cluster_blocks = 2;
constexpr int warpgroup = 4 * warp;
constexpr int warpgroups = box_side / Accumulators::rows;
constexpr int threads = warpgroups * warpgroup + warp;

struct Ring {
  struct Stage {
    std::uint8_t a[box_bytes], b[cluster_blocks * box_bytes];
  } stage[stages];
  Barrier filled[stages];
  Barrier emptied[stages];  ///< Both blocks must be done with a stage, since either may fill it.
};

/// Says which tiles a cluster takes. The clusters that run at once take neighbouring tiles, along
/// the shorter side of C first, so that the smaller operand stays in the L2 cache.
struct TileOrder {
  struct Tile {
    int plane, row, col;
  };
  int rows, cols, planes;
  int clusters_at_once;
  int tiles_per_cluster;
  bool is_lower, is_upper;

  template <class Visit>
  __device__ void for_each_of_cluster(int cluster, Visit visit) const {
    const int first = cluster / clusters_at_once * clusters_at_once * tiles_per_cluster +
                      cluster % clusters_at_once;
    for (int n = 0; n < tiles_per_cluster; ++n) {
      const int index = first + n * clusters_at_once;
      const int in_plane = index % (rows * cols);
      const Tile tile{index / (rows * cols), rows <= cols ? in_plane % rows : in_plane / cols,
                      rows <= cols ? in_plane / rows : in_plane % cols};
      const bool is_needed = is_lower ? tile.row >= tile.col : !is_upper || tile.row <= tile.col;
      if (tile.plane < planes && is_needed) visit(tile);
    }
  }
};

/// Returns the first of the boxes that hold the n-th 128 rows of an operand.
__device__ const std::uint8_t* boxes_of(const Residues& operand, int plane, int n) {
  return static_cast<const std::uint8_t*>(operand.planes.data) +
         operand.plane_for(plane) * operand.planes.ld + Index{n} * box_side * operand.depth;
}

/// Hands over a warpgroup's sums, whose first row is `top`, a word at a time.
template <Int8Product kind>
__device__ void hand_over(const Accumulators& product, const ProductPlanes& planes, int plane,
                          int top, int tile_col) {
  const int lane = threadIdx.x % warp;
  const int i = top + threadIdx.x % warpgroup / warp * 16 + lane / 4;
  const int word_column = tile_col * (residue_tile / word_entries) + lane % 4;
#pragma unroll
  for (int n = 0; n < residue_tile / 32; ++n) {
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      planes.take<kind>(plane, i + 8 * h, word_column + 4 * n, [&](int e) -> unsigned {
        return product.sums[16 * n + e / 2 * 4 + 2 * h + e % 2];
      });
    }
  }
}

template <Int8Product kind>
__global__ void __cluster_dims__(cluster_blocks, 1, 1) __launch_bounds__(threads, 1)
    multiply_planes(Residues left, Residues right, TileOrder order,
                    const __grid_constant__ ProductPlanes planes) {
  if (!planes.is_needed<kind>()) return;
  extern __shared__ __align__(1024) std::uint8_t shared[];
  Ring& ring = *reinterpret_cast<Ring*>(shared);
  const int cluster = blockIdx.x / cluster_blocks;
  const int block = blockIdx.x % cluster_blocks;
  const int boxes = left.depth / box_side;
  if (threadIdx.x < stages) {
    ring.filled[threadIdx.x].initialize(1);
    ring.emptied[threadIdx.x].initialize(cluster_blocks * warpgroups);
  }
  synchronize_cluster();

  // This counts the stages that the thread has used, over all its tiles.
  int used = 0;
  if (threadIdx.x == warpgroups * warpgroup) {
    order.for_each_of_cluster(cluster, [&](TileOrder::Tile tile) {
      const std::uint8_t* a = boxes_of(left, tile.plane, cluster_blocks * tile.row + block);
      const std::uint8_t* b = boxes_of(right, tile.plane, cluster_blocks * tile.col + block);
      for (int box = 0; box < boxes; ++box, ++used) {
        const int s = used % stages;
        ring.emptied[s].wait(used / stages - 1);
        ring.filled[s].arrive_and_expect(sizeof(Ring::Stage));
        bulk_copy(ring.stage[s].a, a + box * box_bytes, box_bytes, ring.filled[s]);
        bulk_multicast(ring.stage[s].b + block * box_bytes, b + box * box_bytes, box_bytes,
                       ring.filled[s]);
      }
    });
  } else if (threadIdx.x < warpgroups * warpgroup) {
    const int top = threadIdx.x / warpgroup * Accumulators::rows;
    const auto release_previous_stage = [&] {
      if (const int to = threadIdx.x % warpgroup; to < cluster_blocks)
        ring.emptied[(used - 1) % stages].arrive_in(to);
    };
    order.for_each_of_cluster(cluster, [&](TileOrder::Tile tile) {
      Accumulators product;
      for (int box = 0; box < boxes; ++box, ++used) {
        const Ring::Stage& stage = ring.stage[used % stages];
        ring.filled[used % stages].wait(used / stages);
        Accumulators::begin_batch();
#pragma unroll
        for (int k = 0; k < box_side; k += Accumulators::depth)
          product.multiply(stage.a + top * box_side + k, stage.b + k, box + k > 0);
        Accumulators::end_batch();
        product.wait<1>();
        if (box > 0) release_previous_stage();
      }
      product.wait<0>();
      release_previous_stage();
      hand_over<kind>(product, planes, tile.plane, tile.row * residue_tile + block * box_side + top,
                      tile.col);
    });
  }
  // A block must not end while the other may still arrive at its barriers.
  synchronize_cluster();
}

}  // namespace

void launch_wgmma_product(cudaStream_t stream, const ResidueGemm& op, Int8Product product,
                          int multiprocessors) {
  constexpr int depth_per_cluster = 16384;
  constexpr int fewest_waves = 4;
  const ProductPlanes planes(op);
  TileOrder order{.rows = planes.rows / residue_tile,
                  .cols = planes.cols / residue_tile,
                  .planes = product == Int8Product::residues ? planes.count : 1,
                  .clusters_at_once = multiprocessors / cluster_blocks,
                  .is_lower = op.uplo == Uplo::lower,
                  .is_upper = op.uplo == Uplo::upper};
  const int waves = ceil_div(order.rows * order.cols * order.planes, order.clusters_at_once);
  order.tiles_per_cluster =
      std::max(std::min<int>(depth_per_cluster / op.left.depth, waves / fewest_waves), 1);
  const int clusters = ceil_div(waves, order.tiles_per_cluster) * order.clusters_at_once;
  const auto kernel = product == Int8Product::residues ? multiply_planes<Int8Product::residues>
                                                       : multiply_planes<Int8Product::magnitudes>;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Ring)));
  kernel<<<clusters * cluster_blocks, threads, sizeof(Ring), stream>>>(
      operand_of(product, op.left), operand_of(product, op.right), order, planes);
  check(cudaGetLastError());
}

}  // namespace rubato::local::cuda
