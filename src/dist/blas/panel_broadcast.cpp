#include "dist/blas/panel_broadcast.hpp"

#include "dist/redistribute/redistribute.hpp"
#include "dist/redistribute/tiles.hpp"

namespace rubato::dist {

namespace {

/// How a panel reaches the ranks that need it. All ranks choose alike.
enum class Route {
  in_place,    ///< They hold it already.
  along_rows,  ///< Its rows lie on the right process rows.
  transposed,  ///< Its rows lie on the other axis of the grid.
  through_hosts
};

Route route_of(const View& source, const View& model, bool copies) {
  if (source.local.on_disk() || source.local.on_device() != model.local.on_device())
    return Route::through_hosts;
  if (!source.has_same_rows_as(model)) {
    const bool is_flipped = source.grid == model.grid && source.flipped != model.flipped;
    return is_flipped ? Route::transposed : Route::through_hosts;
  }
  // The BLAS cannot conjugate without transposing.
  const bool suits_blas =
      !source.local.conjugated || source.local.transposed != model.local.transposed;
  return !copies && suits_blas && source.cols.ranks == 1 ? Route::in_place : Route::along_rows;
}

}  // namespace

void transpose_panel(GridExecutor& executor, Lane& lane, Line line, const Axis& held,
                     const Block& from, const Axis& wanted, const Block& to, const Block& buffer) {
  std::vector<std::vector<SharedRun>> runs(held.ranks);
  std::vector<Index> heights(held.ranks);
  for (const SharedRun& run : shared_runs(wanted, held)) {
    runs[run.owner].push_back(run);
    heights[run.owner] += run.mine.size();
  }
  for (int root = 0; root < held.ranks; ++root) {
    if (heights[root] == 0) continue;
    // On a square grid one root has all the rows, and they need no unpacking.
    const bool has_all = held.ranks == 1 || heights[root] == to.rows;
    const Block message = has_all ? to : buffer.shaped_like(to, heights[root], to.cols);
    const auto for_each_run = [&](auto visit) {
      Index top = 0;
      for (const SharedRun& run : runs[root]) {
        visit(run, message.row_range(top, top + run.mine.size()));
        top += run.mine.size();
      }
    };
    for_each_run([&](const SharedRun& run, const Block& packed) {
      if (root == held.me) lane.copy(from.row_range(run.theirs, run.theirs + packed.rows), packed);
    });
    executor.broadcast(lane, line, message, root);
    for_each_run([&](const SharedRun& run, const Block& packed) {
      if (!has_all) lane.copy(packed, to.row_range(run.mine));
    });
  }
}

void add_shared_rows(Lane& lane, const View& a, const Block& by_cols, const Block& by_rows) {
  for (const SharedRun& run : shared_runs(a.rows, a.cols)) {
    if (run.owner != a.cols.me) continue;
    lane.add(1, by_cols.row_range(run.theirs, run.theirs + run.mine.size()), 1,
             by_rows.row_range(run.mine));
  }
}

bool PanelBroadcaster::Setup::is_in_place() const {
  return std::ranges::all_of(sources, [&](const View& source) {
    return route_of(source, model, copies) == Route::in_place;
  });
}

PanelBroadcaster::PanelBroadcaster(Runtime& runtime, GridExecutor& executor, Workspace& workspace,
                                   int lane, const Setup& setup, Index width)
    : runtime_(&runtime),
      executor_(&executor),
      lane_(lane),
      copies_(setup.copies),
      slots_(setup.buffers) {
  if (setup.is_in_place()) return;
  const View& model = setup.model;
  for (Slot& slot : slots_)
    slot.buffer = workspace.on_device(model.type(), model.local.rows, width);
  Index source_rows = 0;
  Index packed_rows = 0;
  for (const View& source : setup.sources) {
    if (route_of(source, model, copies_) != Route::transposed) continue;
    if (source.cols.ranks > 1) source_rows = std::max(source_rows, source.local.rows);
    if (source.rows.ranks > 1) packed_rows = model.local.rows;
  }
  untransposed_ = workspace.on_device(model.type(), source_rows, width);
  pack_buffer_ = workspace.on_device(model.type(), packed_rows, width);
}

Block PanelBroadcaster::broadcast(const View& source, const View& model) {
  const Route route = route_of(source, model, copies_);
  if (route == Route::in_place) return source.local;
  latest_ = (latest_ + 1) % slots_.size();
  const Block panel = slots_[latest_].buffer.shaped(model.local.rows, source.cols.size);
  const bool is_member = executor_->is_member();
  for (const Event& event : slots_[latest_].used) {
    if (is_member) lane().wait(event, "the panel's buffer is free");
  }

  if (route == Route::through_hosts) {
    if (is_member) {
      executor_->scheduler().finish(executor_->panel_lane());
      executor_->scheduler().finish(executor_->exchange_lane());
    }
    redistribute(*runtime_, source, model.beside(panel));
    if (is_member) executor_->broadcast(lane(), model.along_row(), panel, 0);
  } else if (is_member && route == Route::along_rows) {
    broadcast_along_rows(source, panel);
  } else if (is_member) {
    const Block whole_rows =
        source.cols.ranks == 1 ? source.local : untransposed_.shaped(source.local.rows, panel.cols);
    if (source.cols.ranks > 1) broadcast_along_rows(source, whole_rows);
    transpose_panel(*executor_, lane(), source.down_column(), source.rows, whole_rows, model.rows,
                    panel, pack_buffer_);
  }
  return panel;
}

void PanelBroadcaster::release() {
  if (!executor_->is_member() || slots_[latest_].buffer.empty()) return;
  for (int index = 0; Event & event : slots_[latest_].used)
    event = executor_->scheduler().lane(index++).record();
}

void PanelBroadcaster::broadcast_along_rows(const View& source, const Block& panel) {
  const Range all = source.all_cols();
  for (const Range block : source.cols.ranks > 1 ? blocks_of(source.cols, all) : std::vector{all}) {
    const Block columns = panel.col_range(block);
    if (source.cols.is_mine(block.begin)) lane().copy(source.columns(block).local, columns);
    executor_->broadcast(lane(), source.along_row(), columns, source.cols.owner(block.begin));
  }
}

}  // namespace rubato::dist
