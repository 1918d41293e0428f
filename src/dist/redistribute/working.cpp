#include "dist/redistribute/working.hpp"

#include "dist/matrix/triangle.hpp"
#include "dist/redistribute/redistribute.hpp"

namespace rubato::dist {

namespace {

Working allocate_with_height(Runtime& runtime, View shape, Index height, local::Extent extent) {
  const Block stored = shape.local.stored();
  const auto buffer = runtime.allocate(stored.type, height, stored.cols, stored.memory, extent);
  const Block block = buffer->block().row_range(0, stored.rows);
  shape.local = shape.local.transposed ? block.t() : block;
  return {shape, buffer};
}

}  // namespace

Working allocate(Runtime& runtime, const View& shape) {
  return allocate_with_height(runtime, shape, shape.local.stored().rows, local::Extent::whole);
}

Working allocate_aligned(Runtime& runtime, const View& shape, local::Extent extent) {
  const Index height = aligned_rows(shape.local.stored().rows);
  return allocate_with_height(runtime, shape, height, extent);
}

Working new_working_matrix(Runtime& runtime, Type type, Index m, Index n,
                           std::optional<Method> method) {
  const Grid& grid = runtime.working_grid(m, n);
  std::optional<Purpose> purpose;
  if (method) purpose = {.method = *method, .arithmetic = runtime.arithmetic()};
  const Index block = runtime.block_for(grid.shape, m, n, purpose);
  return allocate_aligned(runtime, shape_on(grid, type, m, n, block, runtime.backend_memory()));
}

Working allocate_beside(Runtime& runtime, const View& model, Index cols) {
  View shape = model;
  shape.cols = {cols, model.cols.block, 0, 0, model.cols.ranks, model.cols.me};
  shape.local = local::shape_only(model.type(), model.local.rows, shape.cols.local_size(),
                                  runtime.backend_memory());
  return allocate(runtime, shape);
}

Working to_rows_of(Runtime& runtime, const View& model, const View& c) {
  if (c.has_same_rows_as(model) && runtime.backend_executor(model).can_access(c.local) &&
      !c.local.conjugated) {
    return {c, nullptr};
  }
  Working working = allocate_beside(runtime, model, c.cols.size);
  redistribute(runtime, c, working.view);
  return working;
}

Working copy_upper_part(Runtime& runtime, const View& a, Index rows) {
  const View part = a.sub({0, rows}, a.all_cols());
  Working copy;
  try {
    if (a.local.on_device()) copy = allocate(runtime, part);
  } catch (const OutOfMemory&) {  // NOLINT(bugprone-empty-catch): the host takes it instead.
  }
  if (!copy.copy) {
    View on_host = part;
    on_host.local.memory = Memory::host;
    copy = allocate(runtime, on_host);
  }
  redistribute(runtime, part, copy.view);
  GridExecutor& solo = runtime.solo(copy.view.local.on_device());
  for_each_tile(copy.view, Part::strictly_lower, a.all_cols(), rows,
                [&](Range i, Range j, Part within) {
                  solo.panel_lane().fill(copy.view.part(i, j), 0, within);
                });
  solo.synchronize();
  return copy;
}

void set_to_zero(Runtime& runtime, const View& a) {
  GridExecutor& solo = runtime.solo(a.local.on_device());
  solo.panel_lane().fill(a.local, 0);
  solo.synchronize();
}

void set_to_identity(Runtime& runtime, const View& a, Index first_column) {
  set_to_zero(runtime, a);
  GridExecutor& solo = runtime.solo(a.local.on_device());
  const View square = leading_square(a.sub(a.rows_from(first_column), a.all_cols()));
  for (const Range block : diagonal_blocks_of(square, square.all_cols()))
    solo.panel_lane().fill(square.part(block, block).diagonal(), 1);
  solo.synchronize();
}

void write_back(Runtime& runtime, const Working& working, const View& original) {
  if (working.copy) redistribute(runtime, working.view, original);
}

}  // namespace rubato::dist
