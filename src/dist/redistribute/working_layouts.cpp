#include "dist/redistribute/working_layouts.hpp"

#include "dist/redistribute/column_batches.hpp"
#include "dist/redistribute/redistribute.hpp"
#include "dist/redistribute/strips.hpp"

namespace rubato::dist {

namespace {

/// Changes the block size of each axis that has one rank, which moves no data. Such an axis takes
/// the other axis's blocks if that is distributed, and otherwise `block`.
View relabelled(View a, Index block) {
  const auto relabel = [](Axis& axis, Index size, Index offset) {
    if (axis.ranks == 1) axis = {axis.size, size, offset, 0, 1, axis.me};
  };
  relabel(a.rows, block, 0);
  relabel(a.cols, a.rows.block, a.rows.offset);
  relabel(a.rows, a.cols.block, a.cols.offset);
  return a;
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
  least_good_ = std::min(runtime.tuning().least_good_block, best_);
}

bool WorkingLayouts::is_good(Index block) const {
  return block == best_ || (!is_block_asked_ && block >= least_good_ && block <= 4 * best_);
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

Working to_working_layout(Runtime& runtime, const View& a, Use use) {
  const auto options = WorkingLayouts(runtime, a, {}, {}).in_core(a);
  Working working{options.back().view, nullptr};
  try {
    if (options.front().copied) working = allocate(runtime, options.front().view);
  } catch (const OutOfMemory&) {
    if (options.back().copied) throw;
  }
  if (working.copy && use != Use::overwrite) redistribute(runtime, a, working.view);
  return working;
}

std::optional<Working> to_working_layout_if_it_fits(Runtime& runtime, const View& a) {
  if (a.local.on_disk()) return {};
  try {
    return to_working_layout(runtime, a);
  } catch (const OutOfMemory&) {
    return {};
  }
}

void in_working_batches(Runtime& runtime, const View& a, Use use,
                        const std::function<void(const View& batch, Range columns)>& work) {
  for_each_resident_strip(runtime, a, use, [&](const View& strip, Range all) {
    in_pieces_that_fit(all, [&](Range columns) {
      const Working batch = to_working_layout(runtime, strip.columns(columns), use);
      work(batch.view, columns);
      write_back(runtime, batch, strip.columns(columns));
    });
  });
}

}  // namespace rubato::dist
