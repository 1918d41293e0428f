#include "dist/eigen/eigen_sizes.hpp"

#include "local/ops/precision_operations.hpp"

namespace rubato::dist {

namespace {

Index rounded_up(Index size, Index unit) { return local::ceil_div(size, unit) * unit; }

Index band_for(const local::EigenTuning& tuning, Type type, Index order, GridShape grid,
               std::optional<Index> asked) {
  // One stage is bound by the cache, of which a complex matrix needs more.
  const Index one_stage_order = tuning.one_stage_order * 4 / (3 + local::parts_of(type));
  if (!asked && order <= one_stage_order && grid == GridShape{1, 1}) return 1;
  if (tuning.band == 0) return local::Diamonds::gpu_band / local::parts_of(type);
  // The CPU applies four reflectors at a time.
  return rounded_up(std::min(asked.value_or(tuning.band), order), 4);
}

}  // namespace

EigenSizes::EigenSizes(const local::Tuning& tuning, Type type, Index order, GridShape grid,
                       std::optional<Index> band, std::optional<Index> asked_block)
    : diamonds{order, band_for(tuning.eigen, type, order, grid, band)} {
  const Index extent = order / std::max(grid.rows, grid.cols);
  const Index wanted = asked_block.value_or(tuning.block.for_extent(extent));
  block = rounded_up(std::min(wanted, order), diamonds.band);
  depth = rounded_up(std::min(tuning.eigen.depth.for_extent(extent), order), diamonds.band);
  strip = rounded_up(tuning.eigen.strip.for_extent(extent), block) * grid.cols;
}

View EigenSizes::layout_of_a(const Grid& grid, Type type, Memory memory) const {
  View a = shape_on(grid, type, diamonds.order, diamonds.order, block, memory);
  a.rows.offset = block - diamonds.band;
  a.local = local::shape_only(type, a.rows.local_size(), a.local.cols, memory);
  return a;
}

View EigenSizes::below_band(const View& a) const {
  const Index count = std::max<Index>(diamonds.order - diamonds.band, 0);
  return a.sub(a.rows_from(diamonds.order - count), {0, count});
}

}  // namespace rubato::dist
