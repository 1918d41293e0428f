#include "dist/working.hpp"

#include "dist/redistribute.hpp"

namespace rubato::dist {

namespace {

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

Working allocate_with_height(Runtime& runtime, View shape, Index height, local::Extent extent) {
  const Block stored = shape.local.stored();
  const auto buffer = runtime.allocate(stored.type, height, stored.cols, stored.memory, extent);
  const Block block = buffer->block().row_range(0, stored.rows);
  shape.local = shape.local.transposed ? block.t() : block;
  return {shape, buffer};
}

}  // namespace

View reshaped(const View& a, const Grid& grid, Index block, Memory memory) {
  if (a.flipped) return reshaped(a.t(), grid, block, memory).t();
  return shape_on(grid, a.type(), a.rows.size, a.cols.size, block, memory);
}

WorkingLayouts::WorkingLayouts(Runtime& runtime, const View& a, std::optional<Index> block,
                               std::optional<Purpose> purpose)
    : backend_memory_(runtime.backend_memory()),
      is_resident_(runtime.has_gpu() ? a.local.on_device() : a.local.on_host()),
      is_block_asked_(block || runtime.options().block) {
  const Index m = a.flipped ? a.cols.size : a.rows.size;
  const Index n = a.flipped ? a.rows.size : a.cols.size;
  grid_ = is_resident_ ? a.grid : &runtime.working_grid(m, n);
  best_ = std::min(block.value_or(runtime.block_for(grid_->shape, m, n, purpose)),
                   std::max({m, n, Index{1}}));
  decent_ = std::min(runtime.tuning().decent_block, best_);
}

bool WorkingLayouts::is_good(Index block) const {
  return block == best_ || (!is_block_asked_ && block >= decent_ && block <= 4 * best_);
}

std::optional<View> WorkingLayouts::in_place(const View& a, Index block) const {
  const View view = relabelled(a, block);
  const bool is_square = view.rows.block == view.cols.block && view.rows.offset == view.cols.offset;
  return grid_ == a.grid && is_square ? std::optional(view) : std::nullopt;
}

std::vector<WorkingLayouts::Option> WorkingLayouts::in_core(const View& a) const {
  std::optional<View> own = in_place(a, best_);
  if (own && is_good(own->cols.block)) {
    if (is_resident_) return {{*own, false}};
    const Block shape = local::shape_only(a.type(), a.local.rows, a.local.cols, backend_memory_);
    own->local = shape.shaped_like(a.local);
    return {{*own, true}};
  }
  std::vector<Option> options{{reshaped(a, *grid_, best_, backend_memory_), true}};
  if (own && is_resident_) options.push_back({*own, false});
  return options;
}

Working allocate(Runtime& runtime, const View& shape) {
  return allocate_with_height(runtime, shape, shape.local.stored().rows, local::Extent::whole);
}

Working allocate_aligned(Runtime& runtime, const View& shape, Index spare_rows,
                         local::Extent extent) {
  const Index height = aligned_rows(shape.local.stored().rows + spare_rows);
  return allocate_with_height(runtime, shape, height, extent);
}

Working to_working_layout(Runtime& runtime, const View& a) {
  const auto options = WorkingLayouts(runtime, a, {}, {}).in_core(a);
  Working working{options.back().view, nullptr};
  try {
    if (options.front().copied) working = allocate(runtime, options.front().view);
  } catch (const OutOfMemory&) {
    if (options.back().copied) throw;
  }
  if (working.copy) redistribute(runtime, a, working.view);
  return working;
}

Working allocate_beside(Runtime& runtime, const View& model, Index cols) {
  View shape = model;
  shape.cols = {cols, model.cols.block, 0, 0, model.cols.ranks, model.cols.me};
  shape.local = local::shape_only(model.type(), model.local.rows, shape.cols.local_size(),
                                  runtime.backend_memory());
  return allocate(runtime, shape);
}

Working to_rows_of(Runtime& runtime, const View& model, const View& c) {
  if (c.shares_rows_with(model) && runtime.backend_team(model).reaches(c.local) &&
      !c.local.conjugated) {
    return {c, nullptr};
  }
  Working working = allocate_beside(runtime, model, c.cols.size);
  redistribute(runtime, c, working.view);
  return working;
}

void set_to_zero(Runtime& runtime, const View& a) {
  Team& solo = runtime.solo(a.local.on_device());
  solo.panel_lane().fill(a.local, 0);
  solo.settle();
}

void set_to_identity(Runtime& runtime, const View& a, Index first_column) {
  set_to_zero(runtime, a);
  Team& solo = runtime.solo(a.local.on_device());
  const View square = leading_square(a.sub(a.rows_from(first_column), a.all_cols()));
  for (const Range block : diagonal_blocks_of(square, square.all_cols()))
    solo.panel_lane().fill(square.part(block, block).diagonal(), 1);
  solo.settle();
}

void write_back(Runtime& runtime, const Working& working, const View& original) {
  if (working.copy) redistribute(runtime, working.view, original);
}

}  // namespace rubato::dist
