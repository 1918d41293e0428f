#include "dist/working.hpp"

#include "dist/redistribute.hpp"

namespace rubato::dist {

namespace {

Working allocate(Runtime& runtime, View shape, Memory memory) {
  const auto buffer =
      runtime.allocate(shape.type(), shape.rows.local_size(), shape.cols.local_size(), memory);
  shape.local = buffer->block();
  return {shape, buffer};
}

/// An axis that has one rank can be given any blocks without moving anything.
View relabelled(View a, Index block) {
  const auto relabel = [](Axis& axis, Index size, Index offset) {
    if (axis.ranks == 1) axis = {axis.size, size, offset, 0, 1, axis.me};
  };
  relabel(a.rows, block, 0);
  relabel(a.cols, a.rows.block, a.rows.offset);
  relabel(a.rows, a.cols.block, a.cols.offset);
  return a;
}

Working reblocked(Runtime& runtime, const View& a, const Grid& grid, Index block) {
  const View shape{a.local,
                   {a.rows.size, block, 0, 0, grid.shape.rows, grid.row},
                   {a.cols.size, block, 0, 0, grid.shape.cols, grid.col},
                   &grid};
  return allocate(runtime, shape, runtime.has_gpu() ? Memory::device : Memory::host);
}

}  // namespace

Working to_working_layout(Runtime& runtime, const View& a, std::optional<Index> block) {
  Working working = find_working_layout(runtime, a, block, {});
  if (working.copy) redistribute(runtime, a, working.view);
  return working;
}

Working find_working_layout(Runtime& runtime, const View& a, std::optional<Index> block,
                            std::optional<Purpose> purpose) {
  // A transposed matrix is copied as it is stored, so that its entries need not change ranks.
  if (a.flipped) {
    Working working = find_working_layout(runtime, a.t(), block, purpose);
    working.view = working.view.t();
    return working;
  }
  const Index m = a.rows.size;
  const Index n = a.cols.size;
  const bool resident = a.local.on_device() == runtime.has_gpu();
  const Grid& grid = resident ? *a.grid : runtime.working_grid(m, n);
  if (!block) block = runtime.options().block;
  const Index best = std::min(block.value_or(runtime.block_for(grid.shape, m, n, purpose)),
                              std::max({m, n, Index{1}}));

  const View in_place = relabelled(a, best);
  const Index own = in_place.rows.block;
  const bool usable =
      &grid == a.grid && own == in_place.cols.block && in_place.rows.offset == in_place.cols.offset;
  const bool decent = own >= std::min(runtime.tuning().decent_block, best) && own <= 4 * best;
  if (usable && (own == best || (decent && !block))) {
    return resident ? Working{in_place, nullptr} : allocate(runtime, in_place, Memory::device);
  }
  try {
    return reblocked(runtime, a, grid, best);
  } catch (const OutOfMemory&) {
    if (!usable || !resident) throw;
    return {in_place, nullptr};
  }
}

Working allocate_beside(Runtime& runtime, const View& model, Index cols) {
  View shape = model;
  shape.cols = {cols, model.cols.block, 0, 0, model.cols.ranks, model.cols.me};
  return allocate(runtime, shape, model.local.on_device() ? Memory::device : Memory::host);
}

Working to_rows_of(Runtime& runtime, const View& model, const View& c) {
  if (c.shares_rows_with(model) && c.local.on_device() == model.local.on_device() &&
      !c.local.conjugated) {
    return {c, nullptr};
  }
  Working working = allocate_beside(runtime, model, c.cols.size);
  redistribute(runtime, c, working.view);
  return working;
}

void write_back(Runtime& runtime, const Working& working, const View& original) {
  if (working.copy) redistribute(runtime, working.view, original);
}

}  // namespace rubato::dist
