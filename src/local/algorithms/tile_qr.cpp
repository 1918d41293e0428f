#include "local/algorithms/tile_qr.hpp"

namespace rubato::local {

namespace {

std::vector<Range> blocks_of(const Block& tile, Index inner_block) {
  return pieces_of({0, std::min(tile.rows, tile.cols)}, inner_block);
}

Block panel_of(const Block& tile, Range block) {
  return tile.col_range(block).rows_from(block.begin);
}

Block triangle_of(const Block& t, Range block) {
  return t.col_range(block).row_range(0, block.size());
}

std::vector<Operation> panel_shapes(const std::vector<Block>& tiles, Index inner_block,
                                    bool is_one_panel) {
  std::vector<Operation> shapes;
  for (const Block& tile : tiles) {
    if (is_one_panel) {
      shapes.emplace_back(Geqrf{tile, shape_only(tile.type, tile.cols, 1)});
      continue;
    }
    for (const Range block : blocks_of(tile, inner_block)) {
      shapes.emplace_back(Geqrf{panel_of(tile, block), shape_only(tile.type, block.size(), 1)});
    }
  }
  return shapes;
}

Block largest_of(const std::vector<Block>& tiles) {
  Block largest;
  for (const Block& tile : tiles) {
    largest =
        shape_only(tile.type, std::max(largest.rows, tile.rows), std::max(largest.cols, tile.cols));
  }
  return largest;
}

}  // namespace

TileQr::TileQr(Workspace& workspace, bool panels_on_host, Index inner_block,
               const std::vector<Block>& tiles)
    : inner_block_(inner_block),
      is_one_panel_(!workspace.device().is_gpu()),
      runner_(workspace, panels_on_host, panel_shapes(tiles, inner_block, is_one_panel_)),
      block_factor_(workspace, largest_of(tiles).type, inner_block) {
  const Block largest = largest_of(tiles);
  tau_ = workspace.on_device(largest.type, largest.cols);
  r_ = workspace.on_device(largest.type, inner_block, inner_block);
  product_ = workspace.on_device(largest.type, inner_block, largest.cols);
  weights_ = workspace.on_device(largest.type, inner_block, largest.cols);
}

Block TileQr::shape_t(const Block& buffer, const Block& tile) const {
  return buffer.shaped(inner_block_, std::min(tile.rows, tile.cols));
}

void TileQr::factor(Lane& lane, const Block& a, const Block& t) const {
  if (is_one_panel_) runner_.run(lane, Geqrf{a, tau_.row_range(0, t.cols)});
  for (const Range block : blocks_of(a, inner_block_)) {
    // [A11; A21] = (I - V T V^H) [R11; 0]
    const Block tau = tau_.row_range(block);
    if (!is_one_panel_) runner_.run(lane, Geqrf{panel_of(a, block), tau});
    const Block v = panel_of(a, block);
    const Block top = v.row_range(0, v.cols);
    lane.copy(top, r_.shaped_like(top));
    expose_reflectors(lane, top);
    block_factor_.form(lane, block_factor_.gram(lane, v), tau, triangle_of(t, block));
    // [A12; A22] = (I - V T^H V^H) [A12; A22]
    const Block rest = a.col_range(block.end, a.cols).rows_from(block.begin);
    if (!is_one_panel_) reflect(lane, v, triangle_of(t, block).adjoint(), rest);
    lane.copy(r_.shaped_like(top), top);
  }
}

void TileQr::multiply_by_q(Lane& lane, const Block& a, const Block& t, const Block& c) const {
  // Q = Q1 Q2 ... Qk, so the last block is applied first. It changes no columns to its left.
  std::vector<Range> blocks = blocks_of(a, inner_block_);
  std::ranges::reverse(blocks);
  for (const Range block : blocks) {
    const Block v = panel_of(a, block);
    const Block v1 = v.row_range(0, v.cols);
    expose_reflectors(lane, v1);
    reflect(lane, v, triangle_of(t, block), c.col_range(block.end, c.cols).rows_from(block.begin));

    // The block's own columns are still [C1; 0], and become [C1; 0] - V (T V1^H C1).
    const Block own = panel_of(c, block);
    const Block c1 = own.row_range(0, v.cols);
    const Block product = product_.shaped(v.cols, v.cols);
    const Block weights = weights_.shaped(v.cols, v.cols);
    lane.gemm(1, v1.adjoint(), c1, 0, product);
    lane.gemm(1, triangle_of(t, block), product, 0, weights);
    lane.gemm(-1, v1, weights, 1, c1);
    lane.gemm(-1, v.rows_from(v.cols), weights, 0, own.rows_from(v.cols));
  }
}

/// C = (I - V T V^H) C
void TileQr::reflect(Lane& lane, const Block& v, const Block& t, const Block& c) const {
  const Block product = product_.shaped(v.cols, c.cols);
  const Block weights = weights_.shaped(v.cols, c.cols);
  lane.gemm(1, v.adjoint(), c, 0, product);
  lane.gemm(1, t, product, 0, weights);
  lane.gemm(-1, v, weights, 1, c);
}

}  // namespace rubato::local
