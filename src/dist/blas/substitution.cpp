#include "dist/blas/substitution.hpp"

#include "dist/blas/emulation.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/matrix/panels.hpp"
#include "dist/redistribute/column_batches.hpp"
#include "dist/redistribute/redistribute.hpp"
#include "dist/redistribute/strips.hpp"

namespace rubato::dist {

Substitution::Buffers::Buffers(GridExecutor& executor, Workspace& workspace, const View& a,
                               Index width)
    : fetcher(executor, workspace, a) {
  const Index height = std::max(a.local.rows, a.local.cols);
  sums = workspace.on_device(a.type(), height, width);
  x = workspace.on_device(a.type(), height, width);
  piece = workspace.on_device(a.type(), widest_panel(a), width);
  for (Block& buffer : buffers) {
    buffer =
        workspace.on_device(a.type(), executor.can_access(a.local) ? 0 : height, widest_panel(a));
  }
}

Substitution::Substitution(Runtime& runtime, const View& a, Index right_hand_sides)
    : runtime_(&runtime),
      executor_(&runtime.backend_executor(a)),
      workspace_(executor_->workspace()) {
  const local::Tuning& tuning = executor_->tuning();
  const auto update_for = [&](Index width) {
    return local::ProductShape{local::ceil_div(a.rows.size, a.rows.ranks), width, widest_panel(a)};
  };
  // Each group costs a few messages for each block, so a small T takes wide groups.
  const Index filling_a_message =
      tuning.message_bytes / size_of(a.type()) / std::max<Index>(a.rows.size, 1);
  const Index local_order = local::ceil_div(a.cols.size, a.cols.ranks);
  // Emulation splits T again for each group of right-hand sides, so it takes larger groups.
  const Index wide = std::min(right_hand_sides, tuning.emulation.piece_columns / 2);
  const Index most = would_emulate(runtime, a.type(), update_for(wide), local_order / 2)
                         ? wide
                         : std::min(right_hand_sides,
                                    std::max({tuning.block.most, a.cols.block, filling_a_message}));
  const Index fitting = halve_until_it_fits(most, [&](Index width) {
    workspace_.clear();
    buffers_ = agree_on(runtime.comm(), [&] {
      auto buffers = std::make_unique<Buffers>(*executor_, workspace_, a, width);
      // Check for the staging memory now, so that redistributing B cannot fail halfway.
      runtime.tracker().admit(Memory::host, static_cast<double>(runtime.pending_host_bytes(false) +
                                                                runtime.tuning().message_bytes));
      return buffers;
    });
  });
  multiplier_ =
      multiplier_if_it_fits(runtime, *executor_, workspace_, a.type(),
                            {{update_for(fitting), {}, {}, update_for(fitting)}}, local_order / 2);
}

void Substitution::solve(const View& t, Uplo uplo, Diag diag, const View& b) {
  if (t.local.conjugated) return solve(t.conj(), uplo, diag, b.conj());
  for (const Range columns : pieces_of(b.all_cols(), buffers_->piece.cols)) {
    const Block sums = buffers_->sums.shaped(t.local.rows, columns.size());
    const Block x = buffers_->x.shaped(t.local.cols, columns.size());
    redistribute(*runtime_, b.columns(columns), t.beside(sums));
    if (executor_->is_member()) substitute(t, uplo, diag, sums, x);
    executor_->synchronize();
    redistribute(*runtime_, t.t().beside(x), b.columns(columns));
  }
}

/// Along each process row, `sums` adds up to B - T X over the blocks of X that are solved.
///
/// With Q process columns, each solves one block in every Q steps. So it updates the next Q blocks
/// at once, and the others on a background lane, which keeps all process columns busy.
void Substitution::substitute(const View& t, Uplo uplo, Diag diag, const Block& sums,
                              const Block& x) {
  if (t.grid->ranks.size() == 1 && t.local.on_device() && x.cols == 1) {
    executor_->panel_lane().copy(sums, x);
    return executor_->panel_lane().trsm(Side::left, uplo, diag, t.local, x);
  }
  std::vector<Range> blocks = panels_of(t, widest_panel(t));
  if (uplo == Uplo::upper) std::reverse(blocks.begin(), blocks.end());
  const Index count = std::ssize(blocks);
  // Returns the rows of the blocks from `first` to `last`, inclusive.
  const auto covering = [&](Index first, Index last) {
    last = std::min(last, count - 1);
    if (first > last) return Range{};
    return Range{std::min(blocks[first].begin, blocks[last].begin),
                 std::max(blocks[first].end, blocks[last].end)};
  };

  Lane& lane = executor_->panel_lane();
  Lane& background = executor_->far_lane();
  Event background_done;
  std::array<std::array<Event, 2>, 2> buffers_free;
  std::size_t own_steps = 0;
  if (t.cols.me != 0) lane.fill(sums, 0);
  for (Index k = 0; k < count; ++k) {
    const Range block = blocks[k];
    const Range rest = covering(k, count);
    const std::size_t buffer = own_steps % buffers_free.size();
    Block column;
    if (t.cols.is_mine(block.begin)) {
      for (const Event& event : buffers_free[buffer])
        executor_->scheduler().wait(event, "the block column has been used");
      column = buffers_->fetcher.fetch(lane, t.part(rest, block), buffers_->buffers[buffer]);
    }
    const auto part_of_t = [&](Range rows) {
      return rows_of(column, t.rows.slice(rest.begin, rest.size()),
                     {rows.begin - rest.begin, rows.end - rest.begin});
    };

    // S_k = the sum along the process row.
    const Block piece = buffers_->piece.shaped(block.size(), x.cols);
    if (t.rows.is_mine(block.begin)) {
      lane.copy(rows_of(sums, t.rows, block), piece);
      executor_->sum(lane, t.along_row(), piece);
    }
    if (!t.cols.is_mine(block.begin)) continue;
    // X_k = inv(T_kk) S_k
    if (t.rows.is_mine(block.begin))
      multiplier_.trsm(lane, {Side::left, uplo, diag, part_of_t(block), piece});
    executor_->broadcast(lane, t.down_column(), piece, t.rows.owner(block.begin));
    const Block solved = rows_of(x, t.cols, block);
    lane.copy(piece, solved);

    // S_i = S_i - T_ik X_k
    const auto update = [&](Lane& on, Range rows) {
      if (rows.size() > 0)
        multiplier_.gemm(on, -1, part_of_t(rows), solved, 1, rows_of(sums, t.rows, rows));
    };
    background.wait(lane.record(), "the block of X has arrived");
    lane.wait(background_done, "the previous update is in the sums");
    update(lane, covering(k + 1, k + t.cols.ranks));
    update(background, covering(k + t.cols.ranks + 1, count));
    background_done = background.record();
    if (!executor_->can_access(t.local)) buffers_free[buffer] = {lane.record(), background_done};
    ++own_steps;
  }
}

}  // namespace rubato::dist
